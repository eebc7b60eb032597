// Applies `--rename-state` and `--drop-state` to the header of a checkpoint.
#pragma once

#include <map>
#include <string>

#include "checkpoint/saved_job.hpp"
#include "weir/internal/plan.hpp"
#include "weir/internal/shape_conversion.hpp"

namespace weir::detail {

/// What is left to do as the state is read.
struct StateChanges {
  /// The name that an operator's chains have.
  [[nodiscard]] const std::string& saved_name(const std::string& operator_name) const;
  /// `text` names fields, as an operator's settings do. Returns it with their new names.
  [[nodiscard]] std::string with_new_names(std::string_view text) const;

  FieldChanges fields;
  /// Of the renamed operators, by their new names.
  std::map<std::string, std::string> old_names;
  /// Why a change cannot be made.
  std::vector<std::string> refusals;
};

StateChanges change_state(SavedJob& saved, const Plan& plan);

}  // namespace weir::detail
