#pragma once

#include "catalog/solver.hpp"
#include "model/container.hpp"

// What pip and its kin would install, as far as the catalog shows.
namespace cuwhy::catalog {

struct Install {
  enum class How { keeping, upgrading, as_listed };  // `as_listed` adds nothing that the packages need.

  std::vector<Dependency> entries;
  How how = How::keeping;
  Demands brought;  // What packages outside the catalog are known to need.
  std::vector<Index> indexes;
  bool has_hashes = false;
  bool by_conda = false;
  std::string variant;  // The one that conda is asked for; without one, it picks a build for the machine.
};

// Adds the entries to the stack, and the packages that they bring. Where pins clash, each entry gets its own wish, so
// that the rules can name the clash. What the catalog cannot tell is returned.
std::vector<Doubt> install(const Install& request, Stack& stack);

// Each package of the stack that the catalog has, its framework first. `path` is the input that they come from.
std::vector<Workload> workloads_of(Stack stack, const std::string& path);

}  // namespace cuwhy::catalog
