#include "a_header_of_the_graph_engine.h"
