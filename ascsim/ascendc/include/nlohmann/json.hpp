// The part of nlohmann::json that hosts read their compile info with. The library itself is used if it is installed.
#pragma once

#if __has_include_next(<nlohmann/json.hpp>)
#include_next <nlohmann/json.hpp>
#else
#include "ascsim/json_value.h"
#endif
