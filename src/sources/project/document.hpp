#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy::project {

// A value of a TOML or YAML file, with its line.
struct Node {
  enum class Kind { none, text, list, table };

  Kind kind = Kind::none;
  std::string key;   // In a table.
  std::string text;  // Of a number or a flag too.
  int64_t line = 0;
  std::vector<Node> children;

  explicit operator bool() const { return kind != Kind::none; }
  // What is absent is a node of no kind, so look-ups may be chained.
  const Node& operator[](std::string_view name) const;
  // The values of a list. Any other value counts as a list of itself.
  std::vector<const Node*> items() const;
};

// These throw io::Corrupt, with the line.
Node parse_toml(std::string_view text);
// Aliases and `<<` are filled in. An entry of a table has the line of its key.
Node parse_yaml(std::string_view text);

}  // namespace cuwhy::project
