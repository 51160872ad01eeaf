// The 950's tiling, in a file whose name does not say so.
#include "../op_kernel/arch35/habits_dag.h"

ge::graphStatus TileGraph(gert::TilingContext* context) { return Ops::Base::Tile<Graph>(context); }
