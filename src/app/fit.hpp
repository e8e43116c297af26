#pragma once

#include <array>

#include "model/report.hpp"

namespace cuwhy::app {

// What `fit` can be asked for.
std::vector<std::string> packages();

struct FitRequest {
  std::vector<std::string> packages;  // Perhaps with pins or ranges; none for each framework apart.
  Machines machines;
  bool why = false;
  bool python_is_active = false;  // The machines' Python is that of this one.
};

Report fit(const FitRequest& request);

// The architecture flags for all the machines' GPUs, for each build system in `Report::flags`. Throws BadInput.
Report flags(const Machines& machines);

}  // namespace cuwhy::app
