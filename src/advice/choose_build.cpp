#include "advice/choose_build.hpp"

#include "catalog/gpus.hpp"
#include "catalog/packages.hpp"
#include "catalog/releases.hpp"
#include "catalog/software.hpp"
#include "model/strings.hpp"
#include "rules/compatibility.hpp"
#include "rules/conflicts.hpp"

namespace cuwhy::advice {
namespace {

using catalog::PublishedBuild;

std::optional<Version> release_of(const PublishedBuild& build, const std::optional<Version>& pin) {
  std::optional<Version> release = build.releases.last;
  if (pin && (!release->within(*pin) || pin->size() > release->size()))
    release = build.releases.holds(*pin) ? pin : std::nullopt;
  return release;
}

// A build whose architectures are not known is native only where its toolkit is.
std::optional<Finding> predates_a_gpu(const Candidate& candidate, const Machines& machines) {
  const catalog::ToolkitRelease* toolkit = catalog::toolkit(candidate.build->cuda);
  const auto ships = catalog::software_of(candidate.build->package).published.ships;
  if (toolkit == nullptr || candidate.workload.compiles || ships == catalog::Software::Ships::closed)
    return std::nullopt;
  for (const Machine& machine : machines) {
    for (const Gpu& gpu : machine.gpus) {
      const auto fits = [&](Arch arch) { return rules::fits({ImageKind::cubin, arch}, gpu.capability); };
      if (candidate.workload.units.empty() && std::ranges::none_of(toolkit->targets, fits))
        return Finding{.cause = Cause::no_device_code,
                       .confidence = Confidence::likely,
                       .summary = {"{} is older than your {}", candidate.workload, gpu}};
    }
  }
  return std::nullopt;
}

// On paper any old PTX runs. In practice the libraries of so old a CUDA hang or miscompute on a GPU that far ahead.
bool too_far_for_ptx(const Candidate& candidate, const Gpu& gpu) {
  const catalog::ToolkitRelease* first = catalog::first_toolkit_for({gpu.capability});
  const int major = candidate.build->cuda.major();
  return first != nullptr && major < first->version.major() && (major < 11 || major + 1 < first->version.major());
}

std::optional<Finding> objection_to(const Candidate& candidate, Setup& setup) {
  const Machines& machines = setup.machines;
  setup.workloads = {candidate.workload};
  std::optional<Finding> objection;
  for (Finding& finding : rules::conflicts(setup)) {
    if (!finding.blame.workload) continue;
    const auto& gpus = machines[finding.blame.machine].gpus;
    if (finding.cause == Cause::jit_only && too_far_for_ptx(candidate, gpus.at(finding.blame.gpu.value_or(0)))) {
      finding.cause = Cause::no_device_code;
      finding.severity = Severity::error;
      finding.summary = {"{} is older than your {}", candidate.workload, gpus[finding.blame.gpu.value_or(0)]};
      finding.explanation.clear();
    }
    if (!objection || finding.severity < objection->severity) objection = std::move(finding);
  }
  return objection ? objection : predates_a_gpu(candidate, machines);
}

}  // namespace

std::vector<Candidate> try_builds(std::string_view package, const std::optional<Version>& pin, const Machines& machines,
                                  Until until) {
  const bool ngc = package.starts_with("ngc/");
  const bool container = ngc || package.starts_with("image/");
  struct Offer {
    const PublishedBuild* build;
    Version release;
  };
  std::vector<Offer> offers;
  for (const PublishedBuild& build :
       ngc ? catalog::ngc_images() : (container ? catalog::wheels() : catalog::releases_of(package))) {
    if (build.package != (ngc ? package : base_name(package)) || (container && build.image.empty()) || build.cpu_only())
      continue;
    if (const auto release = release_of(build, pin)) offers.push_back({&build, *release});
  }

  const Machine& first = machines.at(0);
  const Os os = container ? Os::gnu_linux : first.os.value_or(Os::gnu_linux);
  const bool jetson = catalog::jetpack_of(first) != nullptr;
  const std::string cpu = first.cpu ? first.cpu->value : jetson ? "aarch64" : "x86_64";
  const auto foreign = [&](const Offer& offer) {
    return offer.build->os != os || offer.build->cpu != cpu || (offer.build->l4t && !jetson);
  };
  const auto other_cpu = [&](const Offer& offer) { return offer.build->cpu != cpu; };
  if (!std::ranges::all_of(offers, foreign))
    std::erase_if(offers, foreign);
  else if (!std::ranges::all_of(offers, other_cpu))
    std::erase_if(offers, other_cpu);

  // Within a release: the makers' default, then one that the driver runs in full, then the newest CUDA.
  const auto limit = rules::driver_cuda(first);
  const auto rank = [&](const Offer& offer) {
    const PublishedBuild& build = *offer.build;
    const bool usual = !build.l4t && !build.yanked && !(is_elsewhere(build) && build.has_twin_on_pypi);
    return std::tuple<bool, const Version&, const PackageVersion&, bool, bool, bool, const Version&>(
        usual, build.l4t ? build.l4t->last : offer.release, build.version, !build.recalled, build.is_default,
        !limit || build.cuda <= limit->value, build.cuda);
  };
  std::ranges::stable_sort(offers, std::greater(), rank);
  if (until == Until::oldest) std::ranges::reverse(offers);

  Setup assumed{machines};
  for (Machine& machine : assumed.machines) {
    machine.os = machine.os.value_or(os);
    if (!machine.cpu) machine.cpu = {cpu, {}};
  }
  std::vector<Candidate> candidates;
  candidates.reserve(offers.size());
  const WorkloadKind kind = container ? WorkloadKind::container : WorkloadKind::package;
  for (const auto& [build, release] : offers) {
    candidates.push_back({build, release, workload_of(*build, release, kind)});
    candidates.back().objection = objection_to(candidates.back(), assumed);
    if (candidates.back().native() && (until == Until::oldest || (until == Until::best && !build->recalled))) break;
  }
  return candidates;
}

const Candidate* best_of(const std::vector<Candidate>& candidates) {
  auto found = std::ranges::find_if(candidates, &Candidate::native);
  if (found == candidates.end()) found = std::ranges::find_if(candidates, &Candidate::runs);
  return found == candidates.end() ? nullptr : &*found;
}

bool is_elsewhere(const PublishedBuild& build) {
  const auto& published = catalog::software_of(build.package).published;
  return !build.on_pypi && !published.index.empty() && !published.index_per_variant;
}

Machines with_common_parts(Machines machines) {
  for (Machine& machine : machines) {
    if (!rules::driver_cuda(machine)) machine.driver.max_cuda = {Version(12, 9), {}};
    if (machine.gpus.empty()) machine.gpus = {catalog::gpu_with({80}), catalog::gpu_with({120})};
  }
  return machines;
}

std::string upstream_images_for(std::string_view package) {
  for (const catalog::Software& software : catalog::all_software())
    if (software.published.ngc_images == package) return std::string(software.published.own_images);
  return "";
}

}  // namespace cuwhy::advice
