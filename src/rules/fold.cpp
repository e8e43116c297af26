#include "rules/fold.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "catalog/libraries.hpp"
#include "catalog/software.hpp"
#include "model/strings.hpp"

namespace cuwhy::rules {
namespace {

constexpr size_t kMostOthersShown = 4;

// What is replaced as one.
std::string group_of(const Workload& workload) {
  const catalog::KnownLibrary* known = catalog::library_named(workload.soname);
  if (workload.planned) return fmt::format("{} {}", workload.path, fmt::ptr(workload.stack.get()));
  const bool is_framework = catalog::software_of(workload.package).kind == catalog::Software::Kind::framework;
  if (!workload.package.empty() && (is_framework || workload.owner.empty())) return workload.package;
  if (known != nullptr && known->from_nvidia()) return "NVIDIA";
  return workload.owner.empty() ? workload.path : workload.owner;
}

std::string some_of(std::vector<std::string> names) {
  if (names.size() > kMostOthersShown + 1) {
    const std::string rest = fmt::format("{} more", names.size() - kMostOthersShown);
    names.resize(kMostOthersShown);
    names.push_back(rest);
  }
  return spoken_list(names);
}

struct Fold {
  Finding finding;
  std::vector<std::string> files;
  std::vector<std::string> libraries;
  std::vector<const Gpu*> gpus;
};

std::string label_of(const std::vector<const Gpu*>& gpus) {
  const bool nameless = std::ranges::all_of(gpus, [](const Gpu* gpu) { return gpu->name.empty(); });
  std::vector<std::string> names;
  for (const Gpu* gpu : gpus) add_once(names, nameless ? gpu->capability.text() : gpu->label());
  return nameless && names.size() > 1 ? "GPUs (" + spoken_list(names) + ")"
         : nameless                   ? gpus.front()->label()
                                      : spoken_list(names);
}

Finding finished(Fold fold) {
  Finding& finding = fold.finding;
  if (fold.gpus.size() > 1) finding.summary = finding.summary.with(Claim::Role::gpu, label_of(fold.gpus));
  if (fold.libraries.size() > 1) {
    finding.details[Detail::libraries] = join(fold.libraries, " ");
    finding.evidence.push_back({"likewise", 0, spoken_list({fold.libraries.begin() + 1, fold.libraries.end()})});
  }
  if (fold.files.size() > 1)
    finding.evidence.push_back({"also in", 0, some_of({fold.files.begin() + 1, fold.files.end()})});
  return std::move(finding);
}

}  // namespace

void name_file(const Workload& workload, Finding& finding) {
  finding.subject = finding.details[Detail::path] = workload.path;
  finding.in_project = workload.planned && workload.origin.line > 0 && workload.origin.source != workload.image;
  if (finding.in_project) finding.subject = finding.details[Detail::path] = workload.origin.source;
  if (workload.links_torch) finding.built_with = Trait::torch_extension;
  for (const catalog::Software& software : catalog::all_software())
    for (const std::string_view start : software.libraries)
      if (workload.soname.starts_with(start)) finding.built_with = software.in_text.used;
}

Findings folded(Findings findings, const Setup& setup) {
  const auto workload_of = [&](const Finding& finding) -> const Workload& {
    return setup.workloads.at(finding.blame.workload.value());
  };
  std::ranges::stable_sort(findings, {},
                           [](const Finding& one) { return std::pair(one.severity, one.blame.workload); });
  std::vector<Fold> folds;
  std::map<std::tuple<Cause, Severity, std::string, std::string>, size_t> positions;
  std::set<std::pair<std::string, size_t>> failing;
  std::set<std::pair<const Stack*, size_t>> failing_stacks;
  // The fold that took a group's finding of some cause on some machine.
  std::map<std::tuple<Cause, std::string, size_t>, size_t> taken;
  for (const Finding& finding : findings) {
    const Workload& workload = workload_of(finding);
    const bool by_machine = finding.cause == Cause::driver_too_old || finding.cause == Cause::platform_mismatch;
    std::string group = by_machine && workload.package.empty() ? "" : group_of(workload);
    // One exchange of packages mends them all.
    if (finding.cause == Cause::driver_too_old && workload.stack &&
        (group.empty() || catalog::software_of(workload.package).hosts_extensions))
      group = fmt::format("{}", fmt::ptr(workload.stack.get()));
    const bool of_its_own = finding.cause == Cause::extension_mismatch || finding.cause == Cause::version_conflict ||
                            (workload.planned && !finding.is_error()) || workload.compiles;
    if (of_its_own && !workload.owner.empty()) group = workload.owner;
    if (finding.is_error()) failing.emplace(group, finding.blame.machine);
    if (finding.is_error() && workload.stack) failing_stacks.emplace(workload.stack.get(), finding.blame.machine);
    // The fix of the error exchanges these too.
    if (finding.severity == Severity::note && failing_stacks.contains({workload.stack.get(), finding.blame.machine}))
      continue;
    if (!finding.is_error() && failing.contains({group, finding.blame.machine})) continue;

    const auto& gpus = setup.machines.at(finding.blame.machine).gpus;
    const Gpu* gpu = finding.blame.gpu ? &gpus.at(*finding.blame.gpu) : nullptr;
    const auto [earlier, is_lead] = taken.try_emplace({finding.cause, group, finding.blame.machine});
    if (is_lead) {
      const Claim claim = gpu != nullptr ? finding.summary.with(Claim::Role::gpu, "") : finding.summary;
      const auto [position, is_new] =
          positions.try_emplace({finding.cause, finding.severity, group, claim.key()}, folds.size());
      if (is_new) folds.push_back({finding});
      earlier->second = position->second;
    }
    Fold& fold = folds[earlier->second];
    if (gpu != nullptr) add_once(fold.gpus, gpu);
    if (fold.files.empty() || (finding.blame.workload != fold.finding.blame.workload && workload.name != group))
      add_once(fold.files, workload.soname.empty() ? workload.name : std::string(base_name(workload.path)));
    if (finding.details.contains(Detail::library)) add_once(fold.libraries, finding.details.at(Detail::library));
  }
  Findings result;
  for (Fold& fold : folds) result.push_back(finished(std::move(fold)));
  return result;
}

void fold_files(Findings& findings, const Setup& setup) {
  const auto of_files = std::stable_partition(findings.begin(), findings.end(),
                                              [](const Finding& finding) { return !finding.blame.workload; });
  auto merged = folded({of_files, findings.end()}, setup);
  findings.erase(of_files, findings.end());
  for (Finding& finding : merged) {
    const Workload& workload = setup.workloads.at(finding.blame.workload.value());
    if (!workload.soname.empty()) name_file(workload, finding);
    findings.push_back(std::move(finding));
  }
  std::ranges::stable_sort(findings, {},
                           [](const Finding& one) { return std::pair(one.severity, one.symptoms.empty()); });
}

}  // namespace cuwhy::rules
