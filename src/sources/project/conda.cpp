#include "sources/project/conda.hpp"

#include <fmt/core.h>

#include "catalog/software.hpp"
#include "model/strings.hpp"

namespace cuwhy::project {
namespace {

using catalog::Software;

struct Specification {
  std::string channel;
  std::string name;
  std::string range;  // As PEP 508 has it.
  std::string build;
};

// "pytorch::pytorch=2.5.1=py3.11_cuda12.4_cudnn9.1.0_0", "pytorch >=2.4,<2.6" or "pytorch 2.5.* cuda*".
Specification parse_specification(std::string_view text) {
  Specification spec;
  if (const size_t end = text.find("::"); end != std::string_view::npos) {
    spec.channel = text.substr(0, end);
    text.remove_prefix(end + 2);
  }
  const size_t end = std::min(text.find_first_of(" =<>!~["), text.size());
  spec.name = package_name(text.substr(0, end));
  text = trim(text.substr(end));
  for (size_t at = 1; at < text.size() && spec.build.empty(); ++at)
    if ((text[at] == '=' || text[at] == ' ') && (is_alnum(text[at - 1]) || text[at - 1] == '*')) {
      spec.build = text.substr(at + 1);
      text = text.substr(0, at);
    }
  spec.range = text;
  const bool is_series =
      !text.empty() && !text.starts_with("==") && (text.front() == '=' || is_alnum(text.front()) || text == "*");
  if (!is_series) return spec;
  const auto number = words(text, "=*");
  spec.range = number.empty() ? "" : fmt::format("=={}{}*", number.front(), number.front().ends_with('.') ? "" : ".");
  return spec;
}

const Software* software_in_conda(const std::string& name) {
  for (const Software& software : catalog::all_software())
    for (const char* ending : {"", "-gpu", "-cpu"})
      if (!software.published.conda.empty() && name == std::string(software.published.conda) + ending) return &software;
  const Software* named = catalog::software_named(name.substr(0, name.find("-gpu")));
  return named != nullptr && named->published.ships != Software::Ships::unlisted ? named : nullptr;
}

// "cu124" or "cpu", if the specification decides it.
std::string variant_asked_by(const Specification& spec, const Software* software) {
  const bool is_host = software != nullptr && software->hosts_extensions;
  if (spec.name == "cpuonly" || (is_host && (spec.name.ends_with("-cpu") || contains(spec.build, "cpu")))) return "cpu";
  std::string_view number = spec.range.starts_with("==") ? std::string_view(spec.range).substr(2) : "";
  if (is_host && contains(spec.build, "cuda"))
    number = std::string_view(spec.build).substr(spec.build.find("cuda") + 4);
  else if (!has(words("pytorch-cuda cudatoolkit cuda-version"), spec.name))
    return "";
  const auto parts = words(number.substr(0, number.find_first_not_of("0123456789.")), ".");
  const std::string variant =
      "cu" + (parts.empty() ? "" : std::string(parts[0]) + std::string(parts.size() > 1 ? parts[1] : ""));
  return catalog::cuda_of_variant(variant) ? variant : "";
}

}  // namespace

void install_with_conda(Reading& reading, const Arguments& specifications, const std::vector<std::string>& channels,
                        bool editable, Stack& stack) {
  Install install;
  std::string variant;
  // PyTorch's own channel has no release after 2.5.
  bool of_old_channel = !channels.empty() && channels.front() == "pytorch";
  for (const auto& [text, origin] : specifications) {
    const Specification spec = parse_specification(text);
    const Software* software = software_in_conda(spec.name);
    auto demand = Demand::parse((software != nullptr ? lower(software->name) : spec.name) + spec.range);
    if (const std::string asked = variant_asked_by(spec, software); !asked.empty() && variant != "cpu") variant = asked;
    if (software != nullptr && software->hosts_extensions && !spec.channel.empty())
      of_old_channel = spec.channel == "pytorch";
    of_old_channel = of_old_channel || spec.name == "pytorch-cuda";
    if (spec.name == "python" && demand && demand->clauses.size() == 1 && demand->clauses[0].relation == "==" &&
        demand->clauses[0].version.numbers().size() > 1)
      stack.platform.python = demand->clauses[0].version.numbers().major_minor();
    if (contains(spec.name, "$") || (software != nullptr && (!demand || !software->published.index_per_variant))) {
      reading.doubt(origin, "asks conda for " + spec.name + ", whose builds there the catalog does not have");
      continue;
    }
    Dependency entry{demand.value_or(Demand{spec.name}), editable ? text : "", Dependency::Spelling::conda};
    entry.demand.origin = origin;
    reading.add(std::move(entry), stack.platform, install);
  }
  const std::string host(catalog::extension_host().name);
  const bool has_family = std::ranges::any_of(install.entries, [](const Dependency& one) {
    return catalog::software_of(one.demand.name).published.index_per_variant;
  });
  if (has_family &&
      std::ranges::none_of(install.entries, [&](const Dependency& one) { return one.demand.name == host; }))
    install.brought.push_back({host});
  if (has_family && of_old_channel) install.brought.push_back(Demand::parse(host + "<2.6").value());
  install.variant = variant;
  install.by_conda = true;
  reading.install(install, stack);
}

void install_environment(Reading& reading, const std::string& path, Stack& stack) {
  const Node file = reading.document(path, parse_yaml);
  if (file["dependencies"].kind != Node::Kind::list) throw BadInput(path, "has no list of `dependencies`");
  std::vector<std::string> channels;
  for (const Node* channel : file["channels"].items()) channels.push_back(channel->text);
  Arguments specifications;
  for (const Node& item : file["dependencies"].children)
    if (item.kind == Node::Kind::text)
      specifications.push_back({item.text, reading.at(path, item.line)});
    else if (!item["pip"])
      reading.doubt(reading.at(path, item.line), "has an entry that cuwhy does not understand");
  install_with_conda(reading, specifications, channels, true, stack);
  PipCall call(reading, stack.platform, path);
  for (const Node& item : file["dependencies"].children)
    for (const Node* line : item["pip"].items())
      call.take_line(replace_all(line->text, " file:", " "), reading.at(path, line->line));
  reading.install(call.finish(), stack);
}

}  // namespace cuwhy::project
