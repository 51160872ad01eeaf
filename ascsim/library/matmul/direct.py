"""The Matmul object, as a cube core calls it for itself. client.py has its forms for a mixed kernel."""

from collections.abc import Iterator

from attrs import evolve

from ascsim.base.arith import align_up
from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.library.matmul.batches import Batch, products
from ascsim.library.matmul.config import Declaration
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.multiplier import Multiplier
from ascsim.library.matmul.places import Place
from ascsim.library.matmul.problem import Input, Problem, Shape, Tile, WholeShape, tiles_of
from ascsim.library.matmul.rules import check_tiling, mdl_faults
from ascsim.library.matmul.station import station_of
from ascsim.library.matmul.sums import Output, Written
from ascsim.recorder import cube_registers
from ascsim.recorder.allocator import Allocator
from ascsim.recorder.core import Core

NO_TILING = "this Matmul has no tiling. Give one to REGIST_MATMUL_OBJ, or call Init"


class Matmul:
    """On a vector core it only counts tiles, since the compiler drops the cube's instructions there."""

    def __init__(self, core: Core, declared: Declaration) -> None:
        if not core.chip.has_fixpipe:
            declared = declared._replace(config=evolve(declared.config, en_unit_flag=False))
        declared.check()
        self.declared, self.problem = declared, Problem()
        self._tiling: TCubeTiling | None = None
        self._multiplier: Multiplier | None = None
        self._tiles: tuple[Tile, ...] = ()
        self._begun = 0  # tiles, since an operand was last set
        self._turn = 0

    @property
    def tiling(self) -> TCubeTiling:
        if self._tiling is None:
            raise KernelError(NO_TILING)
        return self._tiling

    def init(self, core: Core, pipe: Allocator, tiling: TCubeTiling) -> None:
        self._take_tiling(core, tiling)
        if core.kind == "AIV":
            return core.meet_foreign("Matmul")
        if self._multiplier and self._multiplier.is_attached:
            self._multiplier.end(core)
            self._multiplier.detach(core)
        self._multiplier = Multiplier(core, station_of(core, pipe), self.declared, tiling)
        return None

    def _take_tiling(self, core: Core, tiling: TCubeTiling) -> None:
        check_tiling(self.declared, tiling)
        for name in self.declared.stand_ins():
            core.stands_in(name)
        self._tiling, self._begun = tiling, 0
        shape = Shape(tiling.single_core_m, tiling.single_core_n, tiling.single_core_k)
        self.problem = self.problem._replace(shape=shape, whole=WholeShape(tiling.m, tiling.n, tiling.k_a, tiling.k_b))

    def set_a(self, core: Core, place: Place, is_transposed: bool) -> None:
        self.problem = self.problem._replace(a=self._input(core, "A", place, is_transposed))

    def set_b(self, core: Core, place: Place, is_transposed: bool) -> None:
        self.problem = self.problem._replace(b=self._input(core, "B", place, is_transposed))

    def set_bias(self, core: Core, place: Place) -> None:
        if self.declared.config.enable_set_bias:
            self.problem = self.problem._replace(bias=self._input(core, "bias", place, False).place)

    def _input(self, core: Core, name: str, place: Place, is_transposed: bool) -> Input:
        self._check_memory(name, place)
        self._begun, self._turn = 0, self._turn + 1
        return Input(self._reachable(core, name, place), bool(is_transposed), self._turn)

    def _reachable(self, core: Core, name: str, place: Place) -> Place:
        """Where the cube core finds an operand."""
        if place.ref.memory == "UB" and core.kind == "AIC":
            raise KernelError(f"ascsim's cube core has no path to UB, where this Matmul has its {name}. Use GM")
        return place

    def _check_memory(self, name: str, place: Place) -> None:
        declared = getattr(self.declared, name.lower())
        if declared.memory != place.ref.memory and not {declared.memory, place.ref.memory} <= {"GM", "UB"}:
            where = f"is in {place.ref.memory}, but its MatmulType says {declared.position.name}"
            raise KernelError(f"this Matmul's {name} {where}")

    def disable_bias(self) -> None:
        self.problem = self.problem._replace(bias=None)

    def set_scale(self, core: Core, scale: int | Place) -> None:
        reachable = self._reachable(core, "scales", scale) if isinstance(scale, Place) else scale
        self.problem = self.problem._replace(scale=reachable)

    def set_tail(self, m: int, n: int, k: int) -> None:
        """-1 leaves a size as it is."""
        sizes = (old if new == -1 else new for old, new in zip(self.problem.shape, (m, n, k), strict=True))
        self.problem = self.problem._replace(shape=Shape(*sizes))

    def set_org_shape(self, core: Core, whole: WholeShape) -> None:
        self.problem = self.problem._replace(whole=whole)

    def set_hf32(self, core: Core, is_on: bool, trans_mode: int) -> None:
        cube_registers.set_hf32(core, is_on)
        cube_registers.set_hf32_rounding(core, trans_mode == 1)

    def set_workspace(self, place: Place) -> None:
        """Only a client has a use for it."""

    def set_room(self, place: Place) -> None:
        """SetLocalWorkspace."""
        if place.ref.memory != "UB":
            raise KernelError(f"a Matmul's local workspace must be in UB, not in {place.ref.memory}")
        self.problem = self.problem._replace(room=place)

    def _advance(self, core: Core) -> Tile | None:
        if not self._begun:
            self._check_problem()
            for fault in mdl_faults(self.declared, self.tiling, self.problem.shape):
                core.report("unsupported", f"the chip gets this Matmul wrong: in its MDL tiling, {fault}.")
            self._tiles = tiles_of(self.declared, self.tiling, self.problem.shape)
        self._begun += 1
        return self._tiles[self._begun - 1] if self._begun <= len(self._tiles) else None

    def _check_problem(self) -> None:
        problem, tiling = self.problem, self.tiling
        if min(problem.shape) <= 0:
            sizes = " x ".join(map(str, problem.shape))
            raise KernelError(f"this Matmul's m x n x k is {sizes}. A core that has no share must not iterate")
        if self._multiplier and not self._multiplier.is_attached:
            raise KernelError("the TPipe has taken back this Matmul's memory. Call Init again")
        if problem.bias and not tiling.is_bias:
            raise KernelError("this Matmul is given a bias, but its tiling has no room for one. Call EnableBias")

    @property
    def _tile(self) -> Tile:
        if not 0 < self._begun <= len(self._tiles):
            raise KernelError("GetTensorC has no tile to take. Call Iterate before each")
        return self._tiles[self._begun - 1]

    def iterate(self, core: Core, adds: bool, is_sync: bool = True, target: Ref | None = None) -> bool:
        """Compute the next tile, if there is one."""
        tile = self._advance(core)
        if adds:
            self.disable_bias()
        if self._multiplier and tile:
            self._multiplier.compute(core, self.problem, tile, adds, target)
        elif self._multiplier:
            self._multiplier.release(core)
        return tile is not None

    def get_c(self, core: Core, output: Output, is_sync: bool = True) -> None:
        if self._multiplier:
            self._multiplier.sums.write(core, self.problem, self._tile, self._output(core, output))

    def _output(self, core: Core, output: Output) -> Output:
        self._check_memory("C", output.place)
        return output._replace(place=self._reachable(core, "C", output.place))

    def iterate_all(self, core: Core, output: Output, is_sync: bool = True, replies: bool = False) -> None:
        """Called directly, the library writes each tile to its part of C, even if asked to write in sequence."""
        list(self._all_tiles(core, self._output(core, output._replace(is_sequential=False))))

    def _all_tiles(self, core: Core, output: Output, adds: bool = False) -> Iterator[Written | None]:
        if self._begun and self._begun >= len(self._tiles):
            raise KernelError("this Matmul has done all its tiles. Call SetTensorA or SetTensorB to start again")
        tiling, place = self.tiling, output.place
        while (tile := self._advance(core)) and self._multiplier:
            is_kept = place.ref.memory == "L0C"
            self._multiplier.compute(core, self.problem, tile, adds, place.ref if is_kept else None)
            written = self._multiplier.sums.write(core, self.problem, tile, output._replace(place=place))
            yield written and written._replace(start=written.start + place.offset - output.place.offset)
            if is_kept:
                m, n = tile.extent(self.problem.shape, tiling)
                place = place.at(align_up(m, 16) * align_up(n, 16))
            elif output.is_sequential:
                place = place.at(tiling.base_m * tiling.base_n)
        if self._multiplier:
            self._multiplier.release(core)

    def iterate_batch(
        self, core: Core, output: Output, batch: Batch, is_sync: bool = True, replies: bool = False
    ) -> None:
        list(self._all_products(core, self._output(core, output), batch))

    def _all_products(self, core: Core, output: Output, batch: Batch) -> Iterator[Written | None]:
        self._check_problem()
        whole = self.problem
        for problem, own in products(self.declared, self.tiling, whole, batch, output):
            self.problem, self._begun, start = problem, 0, own.place.offset - output.place.offset
            for written in self._all_tiles(core, own._replace(is_sequential=False)):
                yield written and written._replace(start=written.start + start)
        self.problem, self._begun = whole, 0

    def iterate_rounds(self, core: Core, rounds: int, batch: Batch, is_sync: bool, replies: bool) -> None:
        raise self._only_for_clients("IterateNBatch")

    def next_in_workspace(self, core: Core) -> int:
        raise self._only_for_clients("A GetTensorC that gives a tensor in GM")

    def reply_only(self, core: Core, is_sync: bool) -> None:
        raise self._only_for_clients("fakeMsg")

    def wait_for_reply(self, core: Core) -> None:
        raise self._only_for_clients("WaitIterateAll or WaitIterateBatch")

    def _only_for_clients(self, call: str) -> KernelError:
        return KernelError(f"{call} is for a vector core whose cube core serves it, and this Matmul is called directly")

    def end(self, core: Core) -> None:
        if self._multiplier and self._multiplier.is_attached:
            self._multiplier.end(core)
