#include "rules/coverage.hpp"

#include <bitset>
#include <set>
#include <unordered_set>

#include "catalog/gpus.hpp"
#include "catalog/libraries.hpp"
#include "model/strings.hpp"
#include "rules/compatibility.hpp"

namespace cuwhy::rules {
namespace {

using Units = std::vector<const Unit*>;

bool names_an_architecture(const std::string& symbol) {
  const std::string name = lower(symbol);
  for (const std::string_view lead : {"sm", "sm_", "cutlass_"})
    for (size_t at = name.find(lead); at != std::string::npos; at = name.find(lead, at + 1))
      if (const size_t end = at + lead.size(); end + 1 < name.size() && is_digit(name[end]) && is_digit(name[end + 1]))
        return true;
  return std::ranges::any_of(words("kepler maxwell pascal volta turing ampere hopper blackwell"),
                             [&](std::string_view generation) { return contains(name, generation); });
}

// The same work is done by other kernels on the other GPUs: some unit is for none of this one's, and another for both.
bool is_side_of_split(const Unit& unit, const Units& usable) {
  const uint64_t own = reach_of(unit);
  const auto is_other_side = [&](const Unit* other) { return (reach_of(*other) & own) == 0; };
  const auto spans_both = [&](const Unit* other) { return (reach_of(*other) & own) == own; };
  return own != 0 && std::ranges::any_of(usable, is_other_side) && std::ranges::any_of(usable, spans_both);
}

class Judge {
 public:
  Judge(const Workload& workload, const Machine& machine, Capability gpu)
      : workload_(workload), gpu_(gpu), max_ptx_(driver_ptx(machine, &workload)) {
    if (const auto cuda = driver_cuda(machine, &workload)) driver_limit_ = cuda->value;
    for (const Unit& unit : workload.units)
      if (!unit.known_empty()) units_.push_back(&unit);
  }

  Coverage run() {
    if (units_.empty()) return by_loose_code();
    const size_t most = majors_of(**std::ranges::max_element(units_, {}, [](const Unit* u) { return majors_of(*u); }));
    Use broad = Use::none;
    for (const Unit* unit : units_) {
      if (majors_of(*unit) < most) continue;
      wish(*unit, Names::sample);
      broad = std::min(broad, use_of(*unit));
    }
    const catalog::KnownLibrary* known = catalog::library_named(workload_.soname);
    if (known != nullptr && known->chooses_kernels) {
      result_.use = broad;
      std::ranges::copy_if(units_, std::back_inserter(result_.deciding),
                           [&](const Unit* u) { return majors_of(*u) == most; });
    } else {
      by_kernels(broad);
    }
    for (const Unit* unit : units_)
      if (use_of(*unit) == Use::jit) result_.ptx_size += unit->ptx_size;
    return std::move(result_);
  }

 private:
  Use use_of(const std::vector<Image>& images) const {
    Use best = Use::none;
    for (const Image& image : images) {
      if (!fits(image, gpu_, driver_limit_)) continue;
      const bool readable = !max_ptx_ || image.ptx_isa <= max_ptx_;
      best = std::min(best, image.kind == ImageKind::cubin ? Use::native : readable ? Use::jit : Use::ptx_too_new);
    }
    return best;
  }

  // The driver can do a device link again, if each input has something for the GPU.
  Use use_of(const Unit& unit) const {
    Use linked = unit.inputs.empty() ? Use::none : Use::jit;
    for (const std::vector<Image>& input : unit.inputs) linked = std::max(linked, use_of(input));
    return std::min(linked, use_of(unit.images));
  }

  void wish(const Unit& unit, Names names) {
    if (unit.names < names) result_.wishes.push_back({static_cast<size_t>(&unit - workload_.units.data()), names});
  }

  Coverage by_loose_code() {
    if (!workload_.loose && (!workload_.incidental || !workload_.units.empty())) result_.wishes.emplace_back();
    if (workload_.loose && !workload_.loose->empty()) result_.use = use_of(*workload_.loose);
    result_.by_loose_code = true;
    result_.certain = false;
    return std::move(result_);
  }

  void by_kernels(Use broad) {
    Units usable;
    Units unusable;
    Units compiled;
    for (const Unit* unit : units_) {
      const Use use = use_of(*unit);
      (use > Use::jit ? unusable : usable).push_back(unit);
      if (use == Use::jit) compiled.push_back(unit);
    }
    // Samples tell the units that hold a kernel from those that do not, which are common.
    if (compiled.size() + unusable.size() > 0)
      for (const Unit* unit : units_) wish(*unit, Names::sample);
    if (usable.empty()) {
      result_.use = broad;
      return;
    }
    if (!unusable.empty() && find_missing(usable, unusable, broad)) return;
    if (compiled.empty()) return;
    result_.use = Use::jit;
    for (const Unit* unit : compiled.size() < usable.size() ? compiled : Units()) {
      if (result_.wishes.empty()) wish(*unit, Names::all);
      for (size_t i = 0; unit->kernels && i < unit->kernels->size(); ++i)
        for (const std::string& symbol : (*unit->kernels)[i]) result_.kernels.push_back({symbol, unit});
    }
  }

  // False if each kernel of the unusable units has a usable twin.
  bool find_missing(const Units& usable, const Units& unusable, Use broad) {
    if (result_.wishes.empty())
      for (const Unit* unit : units_) wish(*unit, Names::all);
    std::unordered_set<std::string_view> offered;
    size_t fatbins = 0;
    for (const Unit* unit : units_) fatbins += unit->kernels ? unit->kernels->size() : unit->fatbins;
    for (const Unit* unit : usable)
      for (size_t i = 0; unit->kernels && i < unit->kernels->size(); ++i)
        offered.insert((*unit->kernels)[i].begin(), (*unit->kernels)[i].end());

    std::set<uint64_t> reaches;
    uint64_t usable_reach = 0;
    for (const Unit* unit : units_) reaches.insert(reach_of(*unit));
    for (const Unit* unit : usable) usable_reach |= reach_of(*unit);
    size_t missing = 0;
    bool all_named = true;
    bool all_excused = true;
    for (const Unit* unit : unusable) {
      const bool fast_path = is_specialised(*unit, gpu_) && (reach_of(*unit) & usable_reach) != 0;
      const bool split = is_side_of_split(*unit, usable);
      const auto count = [&](bool named) {
        ++missing;
        all_named = all_named && (named || split);
        all_excused = all_excused && (named || fast_path);
        result_.use = std::max(result_.use, use_of(*unit));
      };
      if (!unit->kernels) count(false);
      for (size_t i = 0; unit->kernels && i < unit->kernels->size(); ++i) {
        const std::vector<std::string>& symbols = (*unit->kernels)[i];
        const size_t before = result_.kernels.size();
        for (const std::string& symbol : symbols)
          if (offered.insert(symbol).second) result_.kernels.push_back({symbol, unit});
        if (result_.kernels.size() > before) count(std::ranges::any_of(symbols, names_an_architecture));
      }
    }
    if (missing == 0) return false;
    result_.certain = broad > Use::jit;
    result_.deliberate =
        !result_.certain && (reaches.size() >= 4 || all_named || (all_excused && 2 * missing < fatbins));
    return true;
  }

  const Workload& workload_;
  Capability gpu_;
  std::optional<Version> max_ptx_;
  std::optional<Version> driver_limit_;
  Units units_;
  Coverage result_;
};

}  // namespace

uint64_t reach_of(const Unit& unit) {
  uint64_t reach = 0;
  for (const catalog::Generation& generation : catalog::generations()) {
    if (catalog::is_jetson(generation.capability)) continue;
    const auto fitting = [&](const Image& image) { return fits(image, generation.capability); };
    reach = reach << 1 | (std::ranges::any_of(unit.images, fitting) ? 1 : 0);
  }
  return reach;
}

size_t majors_of(const Unit& unit) {
  std::bitset<100> majors;
  for (const Image& image : unit.images) majors.set(static_cast<size_t>(image.arch.capability.major()));
  return majors.count();
}

bool holds_kernels(const Workload& workload) {
  return !std::ranges::all_of(workload.units, &Unit::known_empty) || (workload.loose && !workload.loose->empty());
}

bool is_specialised(const Unit& unit, Capability gpu) {
  return std::ranges::all_of(unit.images,
                             [&](const Image& image) { return image.arch.capability > gpu || image.arch.suffix != 0; });
}

Coverage coverage_of(const Workload& workload, const Machine& machine, Capability gpu) {
  return Judge(workload, machine, gpu).run();
}

std::vector<Wish> wishes_for(const Workload& workload, const Machines& machines) {
  for (const Machine& machine : machines)
    for (const Gpu& gpu : machine.gpus)
      if (auto wishes = coverage_of(workload, machine, gpu.capability).wishes; !wishes.empty()) return wishes;
  return {};
}

}  // namespace cuwhy::rules
