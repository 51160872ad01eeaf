"""The normalisations. A matrix comes as its tensor, rows, columns and pitch."""

from ascsim.ascendc.calls.bench import Bench, Fields
from ascsim.ascendc.calls.scratch import Scratch, room, vector_routine
from ascsim.isa.op import Ref
from ascsim.library.matrix import Matrix
from ascsim.library.norms import gradients, layer, rms, separate, welford
from ascsim.library.norms.in_registers import Affine
from ascsim.library.norms.tiling import RmsNormTiling


@vector_routine
def rms_norm(bench: Bench, tensors: Fields, epsilon: float, tiling: Fields, is_basic: bool, scratch: Scratch) -> None:
    dst, src, gamma = tensors
    rms.rms_norm(bench.core, dst, src, gamma, epsilon, RmsNormTiling(*tiling), is_basic, room(bench, scratch))


@vector_routine
def layer_norm(
    bench: Bench, dst: Fields, src: Fields, affine: Fields, epsilon: float, split: int, reuses: bool, scratch: Scratch
) -> None:
    outputs, spare = layer.Outputs(*dst), room(bench, scratch)
    layer.layer_norm(bench.core, outputs, Matrix(*src), Affine(*affine), epsilon, split, reuses, spare)


@vector_routine
def deep_norm(bench: Bench, dst: Fields, src: Fields, added: Ref, alpha: float, affine: Fields, epsilon: float) -> None:
    layer.deep_norm(bench.core, layer.Outputs(*dst), Matrix(*src), added, alpha, Affine(*affine), epsilon)


@vector_routine
def separate_layer_norm(
    bench: Bench, dst: Ref, wanted: Fields, src: Fields, affine: Fields, epsilon: float, split: int, scratch: Scratch
) -> None:
    statistics, spare = separate.Statistics(*wanted), room(bench, scratch)
    separate.layer_norm(bench.core, dst, statistics, Matrix(*src), Affine(*affine), epsilon, split, spare)


@vector_routine
def normalize(
    bench: Bench, dst: Ref, given: Fields, src: Fields, affine: Fields, epsilon: float, scratch: Scratch
) -> None:
    statistics = separate.Statistics(*given)
    separate.normalize(bench.core, dst, statistics, Matrix(*src), Affine(*affine), epsilon, room(bench, scratch))


@vector_routine
def welford_update(
    bench: Bench, new: Fields, old: Fields, src: Ref, weight: float, how: Fields, scratch: Scratch
) -> None:
    moments = welford.Moments(*new), welford.Moments(*old)
    welford.update(bench.core, *moments, src, weight, welford.Updating(*how), room(bench, scratch))


@vector_routine
def welford_finalize(bench: Bench, dst: Fields, src: Fields, counts: Ref | None, how: Fields) -> None:
    welford.finalize(bench.core, welford.Moments(*dst), welford.Moments(*src), counts, welford.Merger(*how))


@vector_routine
def layer_norm_grad(bench: Bench, dx: Ref, normalised: Ref, dy: Fields, forward: Fields, epsilon: float) -> None:
    gradients.of_input(bench.core, dx, normalised, Matrix(*dy), gradients.Forward(*forward), epsilon)


@vector_routine
def layer_norm_grad_beta(
    bench: Bench, dst: Fields, normalised: Ref, dy: Fields, split: int, reuses: bool, scratch: Scratch
) -> None:
    gradients.of_affine(bench.core, (dst[0], dst[1]), normalised, Matrix(*dy), split, reuses, room(bench, scratch))
