#include "sources/project/document.hpp"

#include <fmt/core.h>
#include <yaml.h>

#include <map>
#include <memory>

#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 16
#include <toml++/toml.h>

#include "io/reader.hpp"
#include "model/strings.hpp"

namespace cuwhy::project {
namespace {

constexpr size_t kMostValues = 1 << 19;
constexpr size_t kMostDots = 1024;
constexpr int kDeepest = 32;

[[noreturn]] void refuse_size() { throw io::Corrupt("has more than the limit of 524,288 values"); }
[[noreturn]] void refuse_depth(int64_t line) {
  throw io::Corrupt(fmt::format("line {}: is nested deeper than the limit of {}", line, kDeepest));
}

Node from_toml(const toml::node& value, int depth) {
  Node node{.kind = Node::Kind::text, .line = value.source().begin.line};
  if (depth > kDeepest) refuse_depth(node.line);
  if (const toml::table* table = value.as_table()) {
    node.kind = Node::Kind::table;
    for (const auto& [key, child] : *table) node.children.emplace_back(from_toml(child, depth + 1)).key = key.str();
  } else if (const toml::array* list = value.as_array()) {
    node.kind = Node::Kind::list;
    for (const toml::node& child : *list) node.children.push_back(from_toml(child, depth + 1));
  } else {
    node.text = value.is_boolean() ? (value.value_or(false) ? "true" : "false") : value.value_or(std::string());
  }
  return node;
}

class YamlReader {
 public:
  explicit YamlReader(std::string_view text) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Node whole() {
    next();
    if (next() != YAML_DOCUMENT_START_EVENT) return {};
    next();
    Node root = value(0);
    next();
    if (next() != YAML_STREAM_END_EVENT) throw io::Corrupt(fmt::format("line {}: a second document starts", line()));
    return root;
  }

 private:
  static std::string text_of(const yaml_char_t* text) {
    return text == nullptr ? "" : reinterpret_cast<const char*>(text);
  }
  int64_t line() const { return static_cast<int64_t>(event_.start_mark.line) + 1; }

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0)
      throw io::Corrupt(fmt::format("line {}: is no valid YAML: {}", parser_.problem_mark.line + 1,
                                    parser_.problem != nullptr ? parser_.problem : "out of memory"));
    return event_.type;
  }

  // Every copy counts, because aliases can multiply a small file.
  void count(const Node& node, int depth) {
    values_ += 1 + node.text.size() / 64;
    if (values_ > kMostValues) refuse_size();
    if (depth > kDeepest) refuse_depth(line());
    for (const Node& child : node.children) count(child, depth + 1);
  }

  void read_table(Node& table, int depth) {
    std::vector<Node> merged;
    while (next() != YAML_MAPPING_END_EVENT) {
      const Node key = value(depth + 1);
      next();
      Node child = value(depth + 1);
      for (const Node* other : key.text == "<<" ? child.items() : std::vector<const Node*>())
        extend(merged, other->children);
      child.key = key.text;
      child.line = key.line;
      if (key.text != "<<") table.children.push_back(std::move(child));
    }
    // A look-up takes the first, so the table's own entries win.
    extend(table.children, merged);
  }

  Node value(int depth) {
    Node node{.kind = Node::Kind::text, .line = line()};
    if (event_.type == YAML_ALIAS_EVENT) {
      const auto found = anchors_.find(text_of(event_.data.alias.anchor));
      if (found == anchors_.end()) throw io::Corrupt(fmt::format("line {}: its alias has no anchor", line()));
      count(found->second, depth);
      return found->second;
    }
    count(node, depth);
    std::string anchor;
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = text_of(event_.data.scalar.anchor);
      node.text = text_of(event_.data.scalar.value);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = text_of(event_.data.sequence_start.anchor);
      node.kind = Node::Kind::list;
      while (next() != YAML_SEQUENCE_END_EVENT) node.children.push_back(value(depth + 1));
    } else {
      anchor = text_of(event_.data.mapping_start.anchor);
      node.kind = Node::Kind::table;
      read_table(node, depth);
    }
    if (!anchor.empty()) count(anchors_[anchor] = node, depth);
    return node;
  }

  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Node> anchors_;
  size_t values_ = 0;
};

}  // namespace

const Node& Node::operator[](std::string_view name) const {
  static const Node kAbsent;
  const auto found = std::ranges::find(children, name, &Node::key);
  return kind == Kind::table && found != children.end() ? *found : kAbsent;
}

std::vector<const Node*> Node::items() const {
  if (kind != Kind::list) return kind == Kind::none ? std::vector<const Node*>() : std::vector{this};
  std::vector<const Node*> all;
  for (const Node& child : children) all.push_back(&child);
  return all;
}

Node parse_toml(std::string_view text) {
  // toml++ bounds neither its memory, nor the depth of dotted keys, through which it recurses.
  int64_t number = 0;
  size_t values = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    values += std::ranges::count(line, ',') + std::ranges::count(line, '=') + std::ranges::count(line, '[');
    const auto dots = static_cast<size_t>(std::ranges::count(line, '.'));
    if (dots > kMostDots) throw io::Corrupt(fmt::format("line {}: has more than the limit of 1024 dots", number));
    values += dots / 16;
    if (values > kMostValues) refuse_size();
  }
  try {
    return from_toml(toml::parse(text), 0);
  } catch (const toml::parse_error& error) {
    throw io::Corrupt(fmt::format("line {}: is no valid TOML: {}", error.source().begin.line, error.description()));
  }
}

Node parse_yaml(std::string_view text) { return YamlReader(text).whole(); }

}  // namespace cuwhy::project
