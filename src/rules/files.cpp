#include "rules/files.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "catalog/libraries.hpp"
#include "catalog/releases.hpp"
#include "rules/compatibility.hpp"
#include "rules/conflicts.hpp"
#include "rules/coverage.hpp"

namespace cuwhy::rules {
namespace {

void keep_best_variants(const std::vector<Workload>& workloads, const Machine& machine,
                        std::vector<Findings>& by_file) {
  const auto rank = [&](size_t i) {
    const std::string cpu = machine.cpu ? machine.cpu->value : "x86_64";
    return std::tuple(workloads[i].cpu.value_or(cpu) != cpu, verdict_of(by_file[i]), by_file[i].size());
  };
  std::map<std::string_view, size_t> best;
  for (size_t i = 0; i < workloads.size(); ++i) {
    size_t& chosen = best.try_emplace(workloads[i].variant_of, i).first->second;
    if (rank(i) <= rank(chosen)) chosen = i;
  }
  for (size_t i = 0; i < workloads.size(); ++i)
    if (!workloads[i].variant_of.empty() && best[workloads[i].variant_of] != i) by_file[i].clear();
}

void excuse_fast_paths(const std::vector<Workload>& workloads, const Machine& machine, std::vector<Findings>& by_file) {
  const auto has_kernels = [](const Workload& one) { return !std::ranges::all_of(one.units, &Unit::known_empty); };
  const auto lacks_code = [](const Finding& finding) {
    return finding.cause == Cause::no_device_code && finding.is_error();
  };
  std::set<std::string_view> working;
  for (size_t i = 0; i < workloads.size(); ++i)
    if (!workloads[i].owner.empty() && has_kernels(workloads[i]) && workloads[i].variant_of.empty() &&
        std::ranges::none_of(by_file[i], lacks_code))
      working.insert(workloads[i].owner);
  for (size_t i = 0; i < workloads.size(); ++i) {
    const Workload& workload = workloads[i];
    if (!working.contains(workload.owner) || !workload.incidental || catalog::library_named(workload.soname) != nullptr)
      continue;
    for (Finding& finding : by_file[i]) {
      const auto specialised = [&](const Unit& unit) {
        return unit.known_empty() || is_specialised(unit, machine.gpus.at(finding.blame.gpu.value_or(0)).capability);
      };
      if (finding.cause != Cause::no_device_code || !std::ranges::all_of(workload.units, specialised)) continue;
      finding.severity = Severity::warning;
      finding.explanation = "The package's other code fits, so this may be a module that it loads only on later GPUs.";
    }
  }
}

// A package that is built for three or more different sets of GPUs picks its kernels at run time. It supports the GPUs
// of its broadest code, leaving aside the rare units of libraries that were linked in.
bool chooses_and_supports(std::vector<const Unit*> units, bool is_known_to, const Machine& machine) {
  std::map<uint64_t, size_t> fatbins;
  size_t most = 0;
  for (const Unit* unit : units) most = std::max(most, fatbins[reach_of(*unit)] += unit->fatbins);
  if (fatbins.size() < 3 && !is_known_to) return false;
  std::erase_if(units, [&](const Unit* unit) { return 20 * fatbins[reach_of(*unit)] < most; });
  const Unit* main = std::ranges::max(
      units, {}, [&](const Unit* unit) { return std::pair(majors_of(*unit), fatbins[reach_of(*unit)]); });
  return std::ranges::all_of(machine.gpus, [&](const Gpu& gpu) {
    return std::ranges::any_of(main->images, [&](const Image& image) {
      return image.kind == ImageKind::cubin && fits(image, gpu.capability);
    });
  });
}

void excuse_chosen_kernels(const std::vector<Workload>& workloads, const Machine& machine,
                           std::vector<Findings>& by_file) {
  std::map<std::string_view, std::vector<const Unit*>> by_owner;
  std::set<std::string_view> listed;
  for (const Workload& workload : workloads)
    for (const Unit& unit : workload.units) {
      const catalog::KnownLibrary* known = catalog::library_named(workload.soname);
      if (workload.owner.empty() || workload.soname.empty() || unit.known_empty() ||
          (known != nullptr && known->from_nvidia()))
        continue;
      by_owner[workload.owner].push_back(&unit);
      if (known != nullptr && known->chooses_kernels) listed.insert(workload.owner);
    }
  std::set<std::string_view> choosing;
  for (const auto& [owner, units] : by_owner)
    if (chooses_and_supports(units, listed.contains(owner), machine)) choosing.insert(owner);
  for (size_t i = 0; i < workloads.size(); ++i) {
    const Workload& workload = workloads[i];
    for (Finding& finding : by_file[i]) {
      const bool of_code = finding.cause == Cause::no_device_code || finding.cause == Cause::ptx_too_new;
      const bool is_chosen = of_code && workload.incidental && choosing.contains(workload.owner);
      const bool is_conflict = finding.cause == Cause::library_conflict || finding.cause == Cause::stub_library;
      if (is_chosen || (workload.auxiliary && !is_conflict)) finding.severity = Severity::note;
    }
  }
}

}  // namespace

Findings file_conflicts(const Setup& setup) {
  Findings all;
  for (size_t index = 0; index < setup.machines.size(); ++index) {
    const Machine& machine = setup.machines[index];
    std::vector<Findings> by_file;
    for (const Workload& workload : setup.workloads) {
      Findings& findings = by_file.emplace_back(conflicts({{machine}, {workload}}));
      std::erase_if(findings, [](const Finding& finding) { return !finding.blame.workload; });
    }
    keep_best_variants(setup.workloads, machine, by_file);
    excuse_fast_paths(setup.workloads, machine, by_file);
    excuse_chosen_kernels(setup.workloads, machine, by_file);
    for (size_t file = 0; file < by_file.size(); ++file) {
      for (Finding& finding : by_file[file]) {
        finding.blame.machine = index;
        finding.blame.workload = file;
        all.push_back(std::move(finding));
      }
    }
  }
  return all;
}

std::optional<Version> least_driver(const std::vector<Workload>& workloads) {
  std::map<std::string, const Workload*> oldest;
  for (const Workload& workload : workloads) {
    if (!workload.cuda || workload.l4t) continue;
    const Workload*& kept = oldest[workload.variant_of.empty() ? workload.path : workload.variant_of];
    if (kept == nullptr || workload.cuda->value < kept->cuda.value().value) kept = &workload;
  }
  std::optional<Version> least;
  for (const auto& [key, workload] : oldest) least = std::max(least, first_driver_for(*workload, workload->os));
  for (const Workload& workload : workloads)
    for (const Requirement& requirement : workload.requirements)
      for (const auto& terms : requirement.alternatives)
        if (terms.size() == 1 && terms.front().subject == Requirement::Subject::cuda)
          if (const catalog::ToolkitRelease* release = catalog::toolkit(terms.front().version))
            least = std::max(least, std::optional(release->linux_driver));
  return least;
}

void excuse_idle(Findings& findings, const Machine& machine) {
  const Findings all = findings;
  const bool no_gpu = has_cause(all, Cause::no_gpu);
  const bool some_driven = std::ranges::any_of(machine.gpus, &Gpu::driven);
  for (Finding& finding : findings) {
    if (!finding.blame.workload || !finding.is_error()) continue;
    const auto serves = [&](const Gpu& gpu) {
      return gpu.driven == some_driven && std::ranges::none_of(all, [&](const Finding& other) {
               return other.is_error() && other.blame.workload == finding.blame.workload &&
                      (!other.blame.gpu || machine.gpus.at(*other.blame.gpu).capability == gpu.capability);
             });
    };
    if (no_gpu || std::ranges::any_of(machine.gpus, serves)) finding.severity = Severity::warning;
  }
}

}  // namespace cuwhy::rules
