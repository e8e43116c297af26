#pragma once

#include <map>

#include "model/demand.hpp"

namespace cuwhy {

// An index that a project or a command adds to PyPI, or puts in its place.
struct Index {
  std::string url;
  bool wins = false;   // What it has is taken from it, even where PyPI has a later release.
  bool shared = true;  // It also serves packages that do not name it.
  Origin origin;

  bool operator==(const Index&) const = default;
};

// A requirement where a project writes it.
struct Dependency {
  enum class Spelling { line, word, quoted, poetry, conda, locked };

  Demand demand;
  std::string written;  // As it stands in the line of its origin.
  Spelling spelling = Spelling::line;
  bool only_limits = false;  // A constraint: it installs nothing.
  std::string group;         // The options that make `uv add` or `poetry add` write to its table.
  std::vector<Index> indexes;
  std::string wheel;   // Its file, where it names one.
  size_t install = 0;  // Entries with one number are installed by one command.
  Demands needs;       // What the name of its wheel says that it is built for.
};

// A package that is installed, or that an installer would take.
struct Package {
  std::string name;                       // As pip knows it.
  std::optional<PackageVersion> version;  // A text may not show it.
  std::string variant;                    // "cu124" or "cpu". Empty for whatever PyPI has.
  std::optional<Version> cuda;
  Demands pins;
  Origin origin;
  Demands needs;  // Of this very wheel.
  bool locked = false;
  bool bare = false;       // It needs CUDA's libraries, and is installed without them.
  bool auxiliary = false;  // It is there for a package of the catalog, whose other releases may do without it.
  bool from_conda = false;
  bool requested = false;  // By the user, and not only by another package.

  std::string label() const { return version ? name + " " + version->tagged() : name; }
};

// The Python packages of one environment, as far as they bear on CUDA, and what decides their versions.
struct Stack {
  // What a lasting change goes through: `nobody` if nothing is installed or written yet. A `compiled` file is made from
  // another one, and has hashes.
  enum class Keeper { nobody, installer, file, compiled, uv, poetry };

  std::vector<Package> packages;
  std::vector<Dependency> entries;
  Platform platform;
  bool python_is_given = false;  // By the user, and so it wins over what the project says.
  Keeper keeper = Keeper::installer;
  // The major version of the CUDA libraries that the system has, or 0 for none; nothing where that is not known.
  std::optional<Fact<int>> system_cuda;
  size_t installs = 0;
  bool by_uv = false;                        // uv has installed it, and it may have no pip.
  bool complete = true;                      // False for a text, which shows some of the packages.
  bool installed_at_once = false;            // The installer refuses it if two pins clash.
  std::string folder;                        // Of the project, where that is not the working folder.
  std::map<std::string, std::string> files;  // The texts in which the entries stand.
};

}  // namespace cuwhy
