#include "model/edit.hpp"

#include "model/strings.hpp"

namespace cuwhy {

Edit Edit::of(std::string file, std::string_view text, int64_t first, int64_t last) {
  const auto lines = split(text, '\n');
  const auto offset = [&](int64_t number) {
    return static_cast<size_t>(lines.at(static_cast<size_t>(number) - 1).data() - text.data());
  };
  const size_t end = offset(last) + lines.at(static_cast<size_t>(last) - 1).size();
  int64_t start = first;
  for (int64_t step = 1; text.find(text.substr(offset(start), end - offset(start))) != offset(start); step *= 2)
    start = std::max<int64_t>(1, start - step);
  return {std::move(file), first, std::string(text.substr(offset(first), end - offset(first))),
          std::string(text.substr(offset(start), offset(first) - offset(start)))};
}

}  // namespace cuwhy
