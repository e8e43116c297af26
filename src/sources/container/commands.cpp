#include "sources/container/commands.hpp"

#include "io/file_tree.hpp"
#include "model/strings.hpp"

namespace cuwhy::container {
namespace {

using Code = std::vector<Image>;
using Setting = std::optional<Fact<std::string>>;

constexpr std::string_view kManagers = "apt apt-get aptitude dnf microdnf yum zypper";
// With the digits as #.
constexpr std::string_view kDrivers =
    "nvidia-driver nvidia-driver-###* nvidia-driver:* nvidia-### nvidia-open* nvidia-dkms* nvidia-headless-* "
    "nvidia-utils-###* libnvidia-compute-* cuda-drivers* cuda cuda-##-# cuda-runtime-##-#";
constexpr std::string_view kToolkits =
    "*nvcc* *cuda-toolkit* cuda-compiler* cuda-minimal-build* cudatoolkit-dev* cuda cuda=* cuda-1* *::cuda *::cuda=*";
// PyPI has only their source, and it does not build without nvcc.
constexpr std::string_view kFromSource = "flash-attn* flash_attn* pycuda* mamba-ssm* causal-conv1d*";

bool matches_any(std::string_view patterns, std::string_view text) {
  return std::ranges::any_of(words(patterns), [&](std::string_view pattern) { return io::matches(pattern, text); });
}

bool runs_script(const Call& call) {
  return matches_any("sh bash *.sh *.run source .", call.program) && !call.has_argument("*activate") &&
         !call.has_argument("<<*");
}

Setting variable(const Call& call, std::string_view name) {
  const auto found = call.variables.find(name);
  return found != call.variables.end() && !found->second.value.empty() ? Setting(found->second) : std::nullopt;
}

// The -D options and NAME=VALUE words of the command and of CMAKE_ARGS, without the -D.
std::vector<Fact<std::string>> definitions(const Call& call) {
  std::vector<Fact<std::string>> all = call.program != "pip" ? call.arguments : std::vector<Fact<std::string>>();
  if (const Setting more = call.program == "pip" ? variable(call, "CMAKE_ARGS") : std::nullopt)
    for (const std::string_view word : words(more->value)) all.push_back({std::string(word), more->origin});
  for (Fact<std::string>& one : all)
    one.value = replace_all(one.value.substr(one.value.starts_with("-D") ? 2 : 0), "\"", "");
  return all;
}

// Nothing if an entry is no number, as in "all" or "Ampere".
std::optional<Code> listed_code(std::string_view list, bool cmake) {
  Code code;
  for (const std::string_view entry : words(list, " ;,")) {
    const auto arch = Arch::parse(entry.substr(0, entry.find_first_of("+-")));
    if (!arch) return std::nullopt;
    if (!entry.ends_with("-virtual")) code.push_back({ImageKind::cubin, *arch});
    if (cmake ? !entry.ends_with("-real") : entry.ends_with("+PTX")) code.push_back({ImageKind::ptx, *arch});
  }
  return code.empty() ? std::nullopt : std::optional(code);
}

void take_list(const Fact<std::string>& list, Compilation& into) {
  if (list.value == "native" || list.value == "Auto") into.step.detects_gpu = list.origin;
  if (const auto code = listed_code(list.value, into.step.system == BuildSystem::cmake))
    into.code = {*code, list.origin};
}

Compilation by_nvcc(const Call& call) {
  Compilation compilation{{.origin = call.origin, .system = BuildSystem::nvcc}};
  const std::string arch = call.option("-arch --gpu-architecture");
  if (arch == "native") compilation.step.detects_gpu = call.origin;
  std::string targets = call.option("-code --gpu-code");
  if (targets.empty() && !arch.empty()) targets = arch + "," + replace_all(arch, "sm_", "compute_");
  for (const auto& [word, origin] : call.arguments)
    if (const size_t at = word.find(",code="); at != std::string::npos) targets += "," + word.substr(at + 6);
  Code code;
  for (const std::string_view target : words(targets, ",[]\"")) {
    const auto parsed = Arch::parse(target);
    if (!parsed) return compilation;
    add_once(code, {target.starts_with("sm_") ? ImageKind::cubin : ImageKind::ptx, *parsed});
  }
  if (!code.empty() || (call.has_argument("*.cu") && !call.has_argument("*$*"))) compilation.code = {code, call.origin};
  return compilation;
}

std::optional<Compilation> by_cmake(const Call& call) {
  const bool builds = call.program == "pip" ? call.has_argument("llama*") || call.has_argument(".")
                                            : matches_any("cmake make", call.program);
  Setting list = call.program != "make" ? variable(call, "CUDAARCHS") : std::nullopt;
  bool enabled = false;
  for (const auto& [text, origin] : builds ? definitions(call) : std::vector<Fact<std::string>>()) {
    const std::string name = text.substr(0, text.find_first_of(":="));
    const std::string value = text.substr(text.find('=') + 1);
    if (name == "CMAKE_CUDA_ARCHITECTURES") list = {value, origin};
    enabled = enabled || (matches_any("*CUDA *CUBLAS", name) && matches_any("on 1 true yes", lower(value)));
  }
  if (!builds || (!enabled && !list) || call.has_argument("--build") || call.has_argument("--install") ||
      call.has_argument("*/whl/*"))
    return std::nullopt;
  Compilation compilation{{.origin = call.origin, .confidence = Confidence::likely, .system = BuildSystem::cmake}};
  if (list) take_list(*list, compilation);
  return compilation;
}

std::optional<Compilation> by_pip(const Call& call, bool torch_is_bare) {
  const bool pip = call.program == "pip" && (call.installs() || call.has_argument("wheel"));
  const auto names = [&](std::string_view patterns) {
    return std::ranges::any_of(call.arguments, [&](const auto& word) { return matches_any(patterns, word.value); });
  };
  if (pip && names(kFromSource) && !names("*.whl -f --find-links*"))
    return Compilation{
        {.origin = call.origin, .confidence = Confidence::likely, .system = BuildSystem::torch_extension}};
  const bool from_source = pip ? names("-e --editable . .[* ./* git+* *@git+*") && !names("*.whl *.txt")
                               : call.program.starts_with("python") && names("*setup.py");
  const Setting list = variable(call, "TORCH_CUDA_ARCH_LIST");
  const Setting force = variable(call, "FORCE_CUDA");
  const bool forced = (force && force->value == "1") || names("*--cuda_ext*");
  if (!from_source || !(forced || list || (torch_is_bare && names("build_ext --no-build-isolation"))))
    return std::nullopt;
  Compilation compilation{{.origin = call.origin,
                           .confidence = forced ? Confidence::likely : Confidence::possible,
                           .system = BuildSystem::torch_extension}};
  if (list) take_list(*list, compilation);
  if (!list && torch_is_bare) compilation.step.detects_gpu = force ? force->origin : call.origin;
  return compilation;
}

}  // namespace

bool Call::has_argument(std::string_view pattern) const {
  return std::ranges::any_of(arguments, [&](const auto& word) { return io::matches(pattern, word.value); });
}

std::string Call::option(std::string_view names) const {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i].value;
    const size_t sign = word.find('=');
    if (!has(words(names), std::string_view(word).substr(0, sign))) continue;
    if (sign != std::string::npos) return word.substr(sign + 1);
    if (i + 1 < arguments.size()) return arguments[i + 1].value;
  }
  return "";
}

bool is_conda(std::string_view program) { return matches_any("conda mamba micromamba", program); }

std::optional<Origin> installed_driver(const Call& call) {
  const bool runs = call.program.ends_with(".run") || matches_any("sh bash", call.program);
  if (runs && (call.program.starts_with("NVIDIA-Linux-") || call.has_argument("*NVIDIA-Linux-*.run")) &&
      !call.has_argument("-x") && !call.has_argument("--extract-only"))
    return call.origin;
  if (!matches_any(kManagers, call.program) || !call.installs()) return std::nullopt;
  for (const auto& [word, origin] : call.arguments) {
    std::string name = word.substr(0, word.find('='));
    std::ranges::replace_if(name, is_digit, '#');
    if (matches_any(kDrivers, name)) return origin;
  }
  return std::nullopt;
}

bool may_install_nvcc(const Call& call) {
  const auto brings = [](const Fact<std::string>& word) {
    return matches_any(kToolkits, word.value) || matches_any("$* cuda*$* *.yml *.yaml *.deb *.rpm", word.value);
  };
  return runs_script(call) || call.program == "xargs" ||
         ((call.installs() || matches_any("dpkg rpm *conda *mamba", call.program)) &&
          std::ranges::any_of(call.arguments, brings));
}

std::optional<Compilation> compilation_in(const Call& call, bool torch_is_bare) {
  if (call.program == "nvcc") return by_nvcc(call);
  const auto compilation = by_cmake(call);
  return compilation ? compilation : by_pip(call, torch_is_bare);
}

}  // namespace cuwhy::container
