"""A bench that stages arrays in L1, and a kernel that issues each of the cube's later instructions."""

import numpy as np

import ascsim
from ascsim import lang as asc
from ascsim.lang import cube, cube_registers
from ascsim.lang import cube_params as cp
from tests.support import P
from tests.support.benches import A2, drain


def integers(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(dtype)


def nz(matrix, width=None):
    """Columns of 32 bytes, one after the other."""
    return matrix.reshape(len(matrix), -1, width or 32 // matrix.itemsize).transpose(1, 0, 2).copy()


def local(dtype, position, count=None, address=0):
    return asc.LocalTensor(dtype, position, address, count or (64 << 13) // dtype.bits, name=position.name)


def from_l1(body, out, *arrays, chip=A2, **options):
    """`body` gets `out` in GM, and a tensor in L1 that is just as long as each array."""

    def kernel(result, *addresses):
        staged = []
        for place, (address, array) in enumerate(zip(addresses, arrays, strict=True)):
            staged.append(asc.LocalTensor(address.dtype, P.A1, place << 16, array.size, name=f"staged {place}"))
            asc.data_copy(staged[-1], asc.GlobalTensor(address), array.size)
        drain()
        body(asc.GlobalTensor(result), *staged)

    return ascsim.launch(kernel, out, *arrays, chip=chip, **options)


def multiply_out(out, a, b, m, n, k, **fields):
    sums = local(asc.float32 if a.dtype.is_float else asc.int32, P.CO1)
    drain()
    asc.mmad(sums, a, b, asc.MmadParams(m, n, k, **fields))
    drain()
    asc.fixpipe(out, sums, asc.FixpipeParamsV220(n, m, -(-m // 16) * 16, n))


def load_whole(position, staged):
    tile = local(staged.dtype, position)
    asc.load_data(tile, staged, asc.LoadData2DParams(0, staged.dtype.nbytes(staged.get_size()) // 512, 1))
    return tile


def later_cube_calls():
    """Some are not on every chip, and it reads what nothing wrote, so it has findings."""
    staged, a, b = (local(asc.half, position) for position in (P.A1, P.A2, P.B2))
    cube.fill(staged, cp.InitConstValueParams(1, 64, 0, 1.5))
    cube.load_data(a, staged, cp.LoadData2DParamsV2(0, 0, 1, 2, 1, 1, True))
    cube.load_data_with_transpose(b, staged, cp.LoadData2dTransposeParamsV2(0, 1))
    cube.load_data(a, staged, cp.LoadData3DParamsV2([1, 1, 1, 1], 4, 4, 16, 32, 16, filter_w=3, filter_h=3))
    cube.load_fixpipe_buffer(local(asc.uint64, P.C2PIPE2GM, 16), local(asc.uint64, P.C1, 16), 16)
    sums, kept = local(asc.int32, P.CO1), local(asc.int8, P.B2)
    cube.load_data_with_sparse(kept, local(asc.int8, P.B1), local(asc.uint8, P.B1), asc.LoadData2DParams())
    cube.mmad_with_sparse(sums, local(asc.int8, P.A2), kept, asc.MmadParams(16, 16, 64))
    cube_registers.set_hf32_mode(True)
    sums = local(asc.float32, P.CO1)
    cube.mmad(sums, local(asc.float32, P.A2), local(asc.float32, P.B2), asc.MmadParams(16, 16, 8, 3))
    narrowing = asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes.F322F16, unit_flag=3)
    cube.fixpipe(staged, sums, narrowing, config=cp.CFG_NZ)
