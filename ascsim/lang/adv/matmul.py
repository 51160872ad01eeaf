"""The Matmul object, under pyasc's names."""

from collections.abc import Iterator
from operator import index
from typing import Any, NoReturn

from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.lang.adv.operands import shape_of
from ascsim.lang.pipe import TPipe
from ascsim.lang.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascsim.lang.tracer import Leave, current, here, spoil_replay
from ascsim.library.matmul import enrolment
from ascsim.library.matmul.batches import Batch
from ascsim.library.matmul.config import Declaration, MatmulConfig, MatmulPolicy, MatmulType
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.direct import Matmul as Routine
from ascsim.library.matmul.places import Place
from ascsim.library.matmul.problem import WholeShape
from ascsim.library.matmul.sums import Output

Tensor = GlobalAddress | LocalTensor


def _place(tensor: Tensor) -> Place:
    if isinstance(tensor, GlobalAddress):
        return Place(Ref(tensor.buffer, 0, tensor.dtype), tensor.offset, tensor.bypass)
    if isinstance(tensor, LocalTensor):
        return Place(tensor.ref, nbytes=tensor.get_length())
    raise KernelError(f"Matmul takes a tensor here, not {type(tensor).__name__}")


def _plain(tiling: TCubeTiling) -> TCubeTiling:
    """Any object with the record's fields will do."""
    return TCubeTiling(*shape_of([getattr(tiling, name) for name in TCubeTiling._fields]))


class Matmul:
    """C = A x B + bias, tile by tile. `register_matmul` makes it a client, and `init` has a cube core call it."""

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | None = None,
        matmul_policy: MatmulPolicy = MatmulPolicy.MatmulPolicy,
    ) -> None:
        declared = Declaration(a, b, c, bias or c, matmul_config or MatmulConfig(), MatmulPolicy(matmul_policy))
        self._routine = enrolment.declare(here(), declared, is_client=False)
        self._workspace: GlobalAddress | None = None
        self._batch = 1, 1

    @property
    def _own(self) -> Routine:
        spoil_replay()
        return self._routine

    def init(self, tiling: TCubeTiling) -> None:
        """Take its memory from the TPipe, on the cube core that calls it."""
        if (pipe := current().tpipe) is None:
            raise KernelError("a Matmul takes its memory from the TPipe. Make one first")
        self._own.init(here(), pipe._arena, _plain(tiling))

    def end(self) -> None:
        """Let go of L1 and L0C, which all the objects of a core share."""
        self._own.end(here())

    def set_tensor_a(self, tensor: Tensor, transpose: bool = False) -> None:
        """Where A starts, and whether it is stored transposed."""
        self._own.set_a(here(), _place(tensor), transpose)

    def set_tensor_b(self, tensor: Tensor, transpose: bool = False) -> None:
        """Where B starts, and whether it is stored transposed."""
        self._own.set_b(here(), _place(tensor), transpose)

    def set_bias(self, tensor: Tensor) -> None:
        """Add this row to each row of C."""
        self._own.set_bias(here(), _place(tensor))

    def disable_bias(self) -> None:
        """Add no bias."""
        self._own.disable_bias()

    def set_quant_scalar(self, quant_scalar: int) -> None:
        """Scale all of C, by one of fixpipe's quantisation words."""
        self._own.set_scale(here(), index(quant_scalar))

    def set_quant_vector(self, quant_vector: Tensor) -> None:
        """Scale C, by a word for each column."""
        self._own.set_scale(here(), _place(quant_vector))

    def set_hf32(self, enable_hf32: bool = False, trans_mode: int = 0) -> None:
        """Round fp32 operands to HF32."""
        self._own.set_hf32(here(), enable_hf32, trans_mode)

    def set_tail(self, tail_m: int = -1, tail_n: int = -1, tail_k: int = -1) -> None:
        """Change this core's share, in elements. -1 keeps a size."""
        self._own.set_tail(*shape_of([tail_m, tail_n, tail_k]))

    def set_single_shape(self, single_m: int, single_n: int, single_k: int) -> None:
        """As `set_tail`."""
        self.set_tail(single_m, single_n, single_k)

    def set_org_shape(
        self, org_m: int, org_n: int, org_ka: int, org_kb: int | None = None, org_kc: int | None = None
    ) -> None:
        """Change the sizes of the whole matrices, which give their pitches."""
        sizes = shape_of([org_m, org_n, org_ka, org_ka if org_kb is None else org_kb, org_kc or 0])
        self._own.set_org_shape(here(), WholeShape(*sizes))

    def set_workspace(self, addr: GlobalAddress, size: int | None = None) -> None:
        """The GM in which asynchronous calls leave their tiles."""
        self._own.set_workspace(_place(addr))
        self._workspace = addr + 0

    def set_local_workspace(self, tensor: LocalTensor) -> None:
        """The UB in which the 310P changes layouts. Other chips take no notice."""
        self._own.set_room(_place(tensor))

    def set_batch_num(self, batch_a: int, batch_b: int) -> None:
        """How many matrices of A and of B `iterate_batch` takes."""
        self._batch = index(batch_a), index(batch_b)

    def iterate(
        self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: LocalTensor | None = None
    ) -> "MatmulIterator":
        """`for count in matmul.iterate()` computes one tile before each round."""
        return MatmulIterator(self, bool(en_partial_sum), bool(sync), local_c_matrix)

    def get_tensor_c(
        self, tensor: Tensor | None = None, en_atomic: int = 0, en_sequential_write: bool = False, sync: bool = True
    ) -> GlobalTensor | None:
        """Store the tile that `iterate` computed. With no tensor, it gives the next tile's place in the workspace."""
        if tensor is None:
            offset = self._own.next_in_workspace(here())
            assert self._workspace is not None
            result = GlobalTensor(self._workspace)
            result.dtype = self._routine.declared.c.dtype
            return result[offset * 8 // result.dtype.bits :]
        self._own.get_c(here(), Output(_place(tensor), index(en_atomic), bool(en_sequential_write)), sync)
        return None

    def iterate_all(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = None,
        wait_iterate_all: bool | None = None,
        fake_msg: bool | None = None,
    ) -> None:
        """Compute all of this core's share, and store it."""
        if fake_msg:
            return self._own.reply_only(here(), sync)
        output = Output(_place(tensor), index(en_atomic), bool(en_sequential_write))
        return self._own.iterate_all(here(), output, sync, bool(wait_iterate_all))

    def wait_iterate_all(self) -> None:
        """Wait for an asynchronous call that was asked to reply."""
        self._own.wait_for_reply(here())

    wait_iterate_batch = wait_iterate_all

    def iterate_batch(
        self,
        tensor: Tensor,
        batch_a: int | None = None,
        batch_b: int | None = None,
        en_sequential_write: bool = False,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        en_partial_sum: bool = False,
        en_atomic: int = 0,
        sync: bool = True,
        wait_iterate_batch: bool | None = None,
    ) -> None:
        """Multiply a batch of matrices, and store the results.

        In pyasc's form for a cube core, the two counts are `en_partial_sum` and `en_atomic`, after set_batch_num.
        """
        if batch_a is None or isinstance(batch_a, bool):
            en_partial_sum, en_atomic = en_partial_sum or bool(batch_a), en_atomic or batch_b or 0
            batch_a, batch_b = self._batch
        if batch_b is None:
            raise KernelError(f"iterate_batch has batch_a={batch_a} but no batch_b. Give both, or use set_batch_num")
        if en_partial_sum:
            raise KernelError("ascsim's Matmul does not have iterate_batch with en_partial_sum")
        sizes: list[Any] = [batch_a, batch_b, matrix_stride_a, matrix_stride_b]
        batch = Batch(*shape_of(sizes))
        self._own.iterate_batch(here(), Output(_place(tensor), index(en_atomic)), batch, sync, bool(wait_iterate_batch))

    def iterate_n_batch(
        self,
        batch_loop: int,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        sync: bool = True,
        wait_iterate_batch: bool = False,
    ) -> None:
        """Multiply `batch_loop` batches, whose results wait in the workspace."""
        batch = Batch(*shape_of([batch_a, batch_b, matrix_stride_a, matrix_stride_b]))
        self._own.iterate_rounds(here(), index(batch_loop), batch, sync, wait_iterate_batch)

    def get_batch_tensor_c(self, tensor: LocalTensor | int | None = None, *_: Any, **__: Any) -> GlobalTensor | None:
        """The next result of `iterate_n_batch`, which knows the counts already."""
        return self.get_tensor_c(tensor if isinstance(tensor, LocalTensor) else None, sync=False)


class MatmulIterator:
    """`for count in matmul.iterate()` computes one tile before each round."""

    def __init__(self, matmul: Matmul, adds: bool, is_sync: bool, sums: LocalTensor | None) -> None:
        self._matmul, self._call, self._count = matmul, (adds, is_sync, sums.ref if sums else None), -1

    def __iter__(self) -> Iterator[int]:
        return self

    def __next__(self) -> int:
        if not self._matmul._own.iterate(here(), *self._call):
            raise StopIteration
        self._count += 1
        return self._count

    def __enter__(self) -> NoReturn:
        raise KernelError("only pyasc's compiler makes a loop of `with`. Write `for count in matmul.iterate():`")

    def __exit__(self, *_: object) -> None: ...


def register_matmul(pipe: TPipe, workspace: GlobalAddress | None, *objects: Matmul | TCubeTiling | None) -> None:
    """Make each Matmul a client. Each may be followed by its tiling.

    In a mixed kernel, the cube core serves them and runs no further.
    """
    given: list[tuple[Matmul, TCubeTiling | None]] = []
    for each in objects:
        if isinstance(each, Matmul):
            given.append((each, None))
        elif not given:
            raise KernelError("register_matmul takes a TPipe, the system workspace, and then a Matmul and its tiling")
        elif each is not None:
            given[-1] = given[-1][0], _plain(each)
    core = here()
    clients = [(enrolment.declare(core, each._own.declared, is_client=True), tiling) for each, tiling in given]
    routines, leaves = enrolment.enrol(core, pipe._arena, None if workspace is None else _place(workspace), clients)
    for (matmul, _), routine in zip(given, routines, strict=True):
        matmul._routine = routine
    if leaves:
        raise Leave
