#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace cuwhy {

// What a fact rests on, from the strongest to the weakest.
enum class Basis {
  measured,   // We read the file, or an option gave it.
  printed,    // A program's output.
  stated,     // The asker says so, or the catalog does of a published build.
  mentioned,  // It only occurs. It may rank rival causes, and enters no set-up.
  assumed,    // Our guess, or a recalled row of the catalog.
};

// Where a fact was seen, so that a finding can quote it.
struct Origin {
  std::string source;  // A file or an option. Empty for what the catalog or a proposed fix supplies.
  int64_t line = 0;    // From 1; 0 where lines mean nothing.
  std::string text;
  int64_t count = 1;  // How often it was repeated.
  Basis basis = Basis::measured;

  bool proves() const { return basis <= Basis::printed; }
  bool operator==(const Origin&) const = default;
};

template <class Value>
struct Fact {
  Value value;
  Origin origin;
};

// Something that could not be read, which is not the same as absent.
struct Unread {
  std::string source;
  std::string reason;
};

// Ends a command with exit status 2.
class BadInput : public std::runtime_error {
 public:
  BadInput(std::string source, const std::string& reason) : std::runtime_error(reason), source_(std::move(source)) {}
  Unread unread() const { return {source_, what()}; }

 private:
  std::string source_;
};

}  // namespace cuwhy
