// For the 950 alone, though the host includes it on any chip.
#ifndef HABITS_DAG_H
#define HABITS_DAG_H

#include "atvoss/util/dag.h"

using Graph = Ops::Base::DAGSch<float>;

#endif
