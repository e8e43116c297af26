#pragma once

#include "model/stack.hpp"

namespace cuwhy::rules {

// It is only there because another package of the catalog brings it, which runs without it.
bool is_sideline(const Stack& stack, std::string_view package);

}  // namespace cuwhy::rules
