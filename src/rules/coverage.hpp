#pragma once

#include "model/facts.hpp"

// Which of a workload's kernels a GPU can run. docs/reference/check.md states the rule.
namespace cuwhy::rules {

// From the best to the worst.
enum class Use { native, jit, ptx_too_new, none };

struct Coverage {
  struct Kernel {
    std::string symbol;
    const Unit* unit;
  };

  Use use = Use::native;
  // Set where other kernels fare better: those that `use` is about.
  std::vector<Kernel> kernels;
  std::vector<const Unit*> deciding;  // Of a library that chooses its kernels: the units that `use` is about.
  bool certain = true;
  bool deliberate = false;  // They look like fast paths for other GPUs.
  bool by_loose_code = false;
  uint64_t ptx_size = 0;
  // What is still to be read of a file. Until then the rest is a first estimate.
  std::vector<Wish> wishes;
};

Coverage coverage_of(const Workload& workload, const Machine& machine, Capability gpu);

// What must still be read of a file before it can be judged on every GPU of the machines.
std::vector<Wish> wishes_for(const Workload& workload, const Machines& machines);

// A bit for each GPU of the catalog, Jetsons apart, on which a unit is usable.
uint64_t reach_of(const Unit& unit);
// How many major versions it has code for.
size_t majors_of(const Unit& unit);

// As far as it has been read.
bool holds_kernels(const Workload& workload);

// Code that is only for later GPUs or for particular ones, as a fast path is.
bool is_specialised(const Unit& unit, Capability gpu);

}  // namespace cuwhy::rules
