// The conditions of PEP 508, such as `sys_platform == "linux" and python_version < "3.13"`.
#include <map>

#include "model/demand.hpp"
#include "model/strings.hpp"

namespace cuwhy {
namespace {

constexpr int kDeepestMarker = 32;

class MarkerReader {
 public:
  MarkerReader(std::string_view text, const Platform& platform, const std::vector<std::string>& extras)
      : rest_(text), extras_(extras) {
    const bool windows = platform.os == Os::windows;
    const bool mac = platform.os == Os::macos;
    const Version python = platform.python.value_or(kUsualPython);
    // Of a series, its last release is the likelier.
    const std::string full = python.text() + (python.size() < 3 ? ".99" : "");
    values_ = {{"os_name", windows ? "nt" : "posix"},
               {"sys_platform", windows ? "win32" : (mac ? "darwin" : "linux")},
               {"platform_system", windows ? "Windows" : (mac ? "Darwin" : "Linux")},
               {"platform_machine", windows && platform.cpu == "x86_64" ? "AMD64" : platform.cpu},
               {"python_version", python.major_minor().text()},
               {"python_full_version", full},
               {"implementation_version", full},
               {"implementation_name", "cpython"},
               {"platform_python_implementation", "CPython"}};
  }

  std::optional<bool> whole() {
    const bool holds = any(0);
    return understood_ && trim(rest_).empty() ? std::optional(holds) : std::nullopt;
  }

 private:
  bool take(std::string_view word) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool any(int depth) {
    bool holds = false;
    do {
      bool all = true;
      do all = term(depth) && all;
      while (understood_ && take("and"));
      holds = holds || all;
    } while (understood_ && take("or"));
    return holds;
  }

  // A text in quotes, or the value of a variable. Nothing for the variables that hold the extras or the groups.
  std::optional<std::string> operand() {
    rest_ = trim(rest_);
    const bool quoted = rest_.starts_with('"') || rest_.starts_with('\'');
    const size_t end = quoted ? rest_.find(rest_.front(), 1) : rest_.find_first_of(" \t<>=!~)");
    const std::string word(rest_.substr(0, end));
    rest_.remove_prefix(std::min(word.size() + (quoted ? 1 : 0), rest_.size()));
    if (has(words("extra extras dependency_groups"), word)) return std::nullopt;
    understood_ = understood_ && (quoted ? end != std::string_view::npos : values_.contains(word));
    return quoted ? word.substr(1) : values_[word];
  }

  bool term(int depth) {
    if (take("(")) {
      understood_ = understood_ && depth < kDeepestMarker;
      const bool holds = understood_ && any(depth + 1);
      understood_ = understood_ && take(")");
      return holds;
    }
    const auto left = operand();
    std::string relation;
    for (const char* one : {"===", "==", "!=", "<=", ">=", "~=", "<", ">", "in", "not"})
      if (relation.empty() && take(one)) relation = one;
    understood_ = understood_ && !relation.empty() && (relation != "not" || take("in"));
    const auto right = operand();
    const bool denies = relation == "!=" || relation == "not";
    if (!left || !right) return has(extras_, package_name(left.value_or(right.value_or("")))) != denies;
    if (relation == "in" || relation == "not") return contains(*right, *left) != denies;
    const auto version = PackageVersion::parse(*left);
    if (const auto range = Demand::parse("any" + relation + *right); range && version) return range->allows(*version);
    understood_ = understood_ && (denies || relation.starts_with("=="));
    return (left == right) != denies;
  }

  std::string_view rest_;
  const std::vector<std::string>& extras_;
  std::map<std::string, std::string> values_;
  bool understood_ = true;
};

}  // namespace

std::optional<bool> marker_holds(std::string_view marker, const Platform& platform,
                                 const std::vector<std::string>& extras) {
  return trim(marker).empty() ? true : MarkerReader(marker, platform, extras).whole();
}

}  // namespace cuwhy
