#pragma once

#include "model/container.hpp"

namespace cuwhy::rules {

// What keeps a service of a Compose file from its GPU, with the edit that mends it.
Finding service_conflict(const Service& service);

}  // namespace cuwhy::rules
