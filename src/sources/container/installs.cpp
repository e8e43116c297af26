#include "sources/container/installs.hpp"

#include <fmt/core.h>

#include "model/strings.hpp"
#include "sources/project/conda.hpp"
#include "sources/project/pyproject.hpp"

namespace cuwhy::container {
namespace {

using project::Arguments;

// The first word that is no option, and the words after it, up to a redirection.
std::pair<std::string, Arguments> verb_and_rest(const Arguments& arguments) {
  const auto is_verb = [](const auto& word) {
    return has(words("install uninstall add sync create update env run download wheel"), word.value);
  };
  const auto verb = std::ranges::find_if(arguments, is_verb);
  if (verb == arguments.end()) return {};
  const auto redirects = [](const auto& word) {
    return word.value.find_first_not_of("0123456789&") == word.value.find_first_of("<>");
  };
  return {verb->value, {verb + 1, std::find_if(verb + 1, arguments.end(), redirects)}};
}

std::vector<std::string> values_of(const Arguments& arguments, std::string_view names) {
  std::vector<std::string> values;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i].value;
    if (!has(words(names), word.substr(0, word.find('=')))) continue;
    if (contains(word, "=") || i + 1 < arguments.size())
      values.push_back(contains(word, "=") ? word.substr(word.find('=') + 1) : arguments[i + 1].value);
  }
  return values;
}

// Poetry's torch@^2.5.
std::string in_pips_spelling(const std::string& word) {
  const size_t at = word.find('@');
  if (at == std::string::npos || contains(word, "://")) return word;
  const auto demand = project::poetry_demand(word.substr(0, at), word.ends_with("@latest") ? "" : word.substr(at + 1));
  return demand ? demand->text() : word;
}

void by_pip(const Call& call, Arguments arguments, project::Reading& reading, Stack& stack) {
  project::PipCall pip(reading, stack.platform, call.origin.source, call.by_uv);
  Arguments settings;
  for (const auto& [name, option] : {std::pair{"PIP_INDEX_URL", "-i"},
                                     {"PIP_EXTRA_INDEX_URL", "--extra-index-url"},
                                     {"PIP_FIND_LINKS", "-f"},
                                     {"PIP_CONSTRAINT", "-c"},
                                     {"UV_INDEX_URL", "-i"},
                                     {"UV_DEFAULT_INDEX", "-i"},
                                     {"UV_INDEX", "--index"},
                                     {"UV_EXTRA_INDEX_URL", "--index"},
                                     {"UV_TORCH_BACKEND", "--torch-backend"}})
    if (const auto set = call.variables.find(name); set != call.variables.end() && (name[0] == 'U') == call.by_uv)
      for (const std::string_view value : words(set->second.value))
        extend(settings, {{option, set->second.origin}, {std::string(value), set->second.origin}});
  pip.take(settings, Dependency::Spelling::word);
  if (call.program == "poetry")
    for (Fact<std::string>& argument : arguments) argument.value = in_pips_spelling(argument.value);
  pip.take(arguments, Dependency::Spelling::word);
  catalog::Install install = pip.finish();
  if (install.has_hashes) stack.keeper = Stack::Keeper::compiled;
  // These take no index as pip does.
  for (Dependency& entry : install.entries)
    if (call.program == "poetry") entry.written.clear();
  reading.install(install, stack);
}

void by_conda(const Call& call, const Arguments& arguments, project::Reading& reading, Stack& stack) {
  for (const std::string& file : values_of(arguments, "-f --file")) {
    const std::string path = reading.locate(file);
    if (!path.empty() && reading.tree().exists(path) && (path.ends_with(".yml") || path.ends_with(".yaml")))
      project::install_environment(reading, path, stack);
    else
      reading.doubt(call.origin, fmt::format("installs {}, which cuwhy does not find or read", file.substr(0, 200)));
  }
  Arguments specifications;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (has(words("-n --name -p --prefix -c --channel -f --file --solver -r --root-prefix"), arguments[i].value))
      ++i;
    else if (!arguments[i].value.starts_with('-') && !has(words("create update"), arguments[i].value))
      specifications.push_back(arguments[i]);
  project::install_with_conda(reading, specifications, values_of(arguments, "-c --channel"), false, stack);
}

void sync(const Call& call, project::Reading& reading, Stack& stack) {
  const std::string path = reading.locate("pyproject.toml");
  if (path.empty() || !reading.tree().exists(path))
    return reading.doubt(call.origin, "installs a project whose pyproject.toml cuwhy does not find");
  if (call.has_argument("--all-extras") || call.has_argument("--all-groups") || call.has_argument("--group*") ||
      call.has_argument("--with*"))
    reading.doubt(call.origin, "installs groups or extras that cuwhy has not followed");
  std::vector<std::string> extras = reading.extras();
  for (const std::string& value : values_of(call.arguments, "--extra --extras -E"))
    for (const std::string_view extra : words(value, " ,")) extras.push_back(package_name(extra));
  if (reading.known_files.try_emplace(path + " " + join(extras, ",")).second || stack.entries.empty())
    project::sync_project(reading, path, extras, stack);
}

void run_installer(const Call& call, project::Reading& reading, Stack& stack) {
  const auto [verb, rest] = verb_and_rest(call.arguments);
  const bool keeps_project = call.program == "uv" || call.program == "poetry";
  if (call.program == "pip" && verb == "uninstall") {
    for (const auto& word : rest) {
      const std::string name = package_name(word.value);
      std::erase_if(stack.packages, [&](const Package& package) { return package.name == name; });
      std::erase_if(stack.entries, [&](const Dependency& entry) { return entry.demand.name == name; });
    }
  } else if (call.program == "pip" && verb == "sync") {
    Arguments files;
    for (const auto& word : rest)
      files.push_back({(word.value.ends_with(".txt") ? "-r" : "") + word.value, word.origin});
    by_pip(call, files, reading, stack);
  } else if ((call.program == "pip" && verb == "install") || (keeps_project && verb == "add")) {
    by_pip(call, rest, reading, stack);
  } else if (keeps_project && (verb == "sync" || verb == "install") && call.arguments.front().value != "python" &&
             call.arguments.front().value != "tool") {
    sync(call, reading, stack);
  } else if (is_conda(call.program) && has(words("install create update env"), verb)) {
    by_conda(call, rest, reading, stack);
  } else if ((has(words("pipenv pdm pixi rye hatch conda-lock"), call.program) &&
              has(words("install add sync"), verb)) ||
             (call.program == "xargs" && call.has_argument("pip*")) || call.program == "pip-sync") {
    reading.doubt(call.origin, "installs packages in a way that cuwhy does not follow");
  }
}

}  // namespace

void install_packages(const Call& call, bool conditional, project::Reading& reading, Stack& stack) {
  if (!conditional) return run_installer(call, reading, stack);
  if (verb_and_rest(call.arguments).first.empty() || call.has_argument("uninstall")) return;
  Stack perhaps = stack;
  run_installer(call, reading, perhaps);
  for (const Package& package : perhaps.packages) {
    const auto is_same = [&](const Package& old) {
      return old.label() == package.label() && old.variant == package.variant;
    };
    if (std::ranges::any_of(stack.packages, is_same) || !package.requested) continue;
    reading.doubt({fmt::format("cuwhy cannot tell which build of {} is installed: line {} of {} may not run.",
                               package.name, call.origin.line, call.origin.source)});
    std::erase_if(stack.packages, [&](const Package& old) { return old.name == package.name; });
    stack.packages.push_back({package.name});
  }
}

}  // namespace cuwhy::container
