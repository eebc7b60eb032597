#include "weir/detail/reuse.hpp"

#include <vector>

namespace weir::detail {
namespace {

// Without bounds, a thread that met mostly absent values would hoard the strings of others. Memory for an unusually
// long text should not end up in a field that is kept.
constexpr std::size_t most_spare_texts = 1 << 14;
constexpr std::size_t most_spare_text_bytes = 1 << 10;

std::vector<std::string>& spare_texts() {
  thread_local std::vector<std::string> texts;
  return texts;
}

}  // namespace

void keep_spare_text(std::string&& text) {
  const bool is_worth_keeping = text.capacity() > std::string().capacity() && text.capacity() <= most_spare_text_bytes;
  if (is_worth_keeping && spare_texts().size() < most_spare_texts) spare_texts().push_back(std::move(text));
}

std::string take_spare_text() {
  std::vector<std::string>& texts = spare_texts();
  if (texts.empty()) return {};
  std::string text = std::move(texts.back());
  texts.pop_back();
  return text;
}

}  // namespace weir::detail
