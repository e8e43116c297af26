#pragma once

#include <climits>
#include <tuple>

#include "model/version.hpp"

namespace cuwhy {

// The version of a Python package, ordered as PEP 440 says: "0.0.28.post3", "2.8.0a0+5228986". The tag after the `+`
// takes no part in comparisons.
class PackageVersion {
 public:
  PackageVersion() = default;
  explicit PackageVersion(const Version& numbers) : numbers_(numbers), text_(numbers.text()) {}
  static std::optional<PackageVersion> parse(std::string_view text);

  const Version& numbers() const { return numbers_; }
  const std::string& text() const { return text_; }  // Without the tag.
  const std::string& tag() const { return tag_; }
  std::string tagged() const { return tag_.empty() ? text_ : text_ + "+" + tag_; }
  bool is_preview() const { return stage_ != kFinal || dev_ != INT_MAX; }
  bool is_post() const { return post_ >= 0; }

  bool operator==(const PackageVersion& other) const { return key() == other.key(); }
  std::strong_ordering operator<=>(const PackageVersion& other) const { return key() <=> other.key(); }

 private:
  static constexpr int kFinal = 4;  // After dev, a, b and rc.
  std::tuple<const Version&, int, int, int, int> key() const { return {numbers_, stage_, preview_, post_, dev_}; }

  Version numbers_;
  int stage_ = kFinal;
  int preview_ = 0;
  int post_ = -1;
  int dev_ = INT_MAX;
  std::string text_;
  std::string tag_;
};

}  // namespace cuwhy
