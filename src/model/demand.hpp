#pragma once

#include <vector>

#include "model/origin.hpp"
#include "model/package_version.hpp"
#include "model/platform.hpp"

namespace cuwhy {

// In lower case, with hyphens.
std::string package_name(std::string_view written);

// A requirement of PEP 508: `torch[opt-einsum] >=2.4,<2.6 ; sys_platform == "linux"`.
struct Demand {
  struct Clause {
    std::string relation;
    PackageVersion version;
    bool series = false;  // It ends in ".*".

    bool allows(const PackageVersion& other) const;
  };

  std::string name;
  std::vector<std::string> extras;
  std::vector<Clause> clauses;
  std::string url;
  std::string marker;
  Origin origin;

  static std::optional<Demand> parse(std::string_view text);
  static Demand exactly(std::string name, const PackageVersion& version);

  bool operator==(const Demand& other) const { return text() == other.text() && url == other.url; }

  // Tags are not compared.
  bool allows(const PackageVersion& version) const;
  // Some version may meet both.
  bool overlaps(const Demand& other) const;
  // The one version that it asks for; null if it allows several.
  const PackageVersion* pinned() const;
  // "torch[opt-einsum]".
  std::string with_extras() const;
  // "torch>=2.4,<2.6".
  std::string text() const;
};

using Demands = std::vector<Demand>;

// What wheels and markers are chosen for.
struct Platform {
  Os os = Os::gnu_linux;
  std::string cpu = "x86_64";
  std::optional<Version> python;
  std::optional<Version> glibc;
};

// The Python for which markers are read where the real one is not known.
inline const Version kUsualPython(3, 12);

// Whether a marker holds; nothing if it is not understood. An empty one holds.
std::optional<bool> marker_holds(std::string_view marker, const Platform& platform,
                                 const std::vector<std::string>& extras = {});

}  // namespace cuwhy
