#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cuwhy {

// Whole lines of a file that a fix replaces.
struct Edit {
  std::string file;
  int64_t line = 0;
  std::string replaces;
  std::string lead;  // The lines before them, as far as it takes for `lead + replaces` not to occur earlier.

  // Of the lines from `first` to `last`, which the text must have.
  static Edit of(std::string file, std::string_view text, int64_t first, int64_t last);
};

}  // namespace cuwhy
