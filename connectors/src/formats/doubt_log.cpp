#include <fmt/format.h>

#include "formats/text.hpp"
#include "weir/internal/doubts.hpp"

namespace weir::detail {

void DoubtLog::report(const Doubt& doubt, const std::string& where,
                      const std::function<void(const std::string&)>& warn) {
  if (doubt.explanation.empty() || !warn) return;
  std::unique_lock lock(mutex_);
  Tally& tally = tallies_[{doubt.kind, doubt.kind == DoubtKind::other_type ? doubt.sign : doubt.field}];
  if (tally.first_sign.empty()) tally.first_sign = doubt.sign;
  if (doubt.kind == DoubtKind::currency && doubt.sign == tally.first_sign) return;
  tally.count += doubt.count;
  if (tally.count < tally.next_warning) return;

  const bool is_counted = doubt.kind >= DoubtKind::repeated_hour;
  tally.next_warning = is_counted ? 10 * tally.count : UINT64_MAX;
  std::string message =
      doubt.field.empty() ? fmt::format("{}: ", where) : fmt::format("{}: field '{}': ", where, doubt.field);
  message += doubt.explanation;
  if (doubt.kind == DoubtKind::currency) {
    message += fmt::format(", but others are in {}. The signs are dropped, so a sum would mix two currencies",
                           decoding::quoted_excerpt(tally.first_sign));
  }
  if (is_counted) message += fmt::format(" ({} so far)", tally.count);
  lock.unlock();
  warn(message);
}

}  // namespace weir::detail
