// What weir throws. Messages name the place and the cause, and are fit to show to a user as they are.
#pragma once

#include <stdexcept>

namespace weir {

/// A failure of data, state or the system. The program exits with status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A job or a command line that is wrong whatever the data. The program exits with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// What a job's function throws to declare the record in hand bad, with the reason. The record then goes the way of one
/// that could not be read. It works in a stateless step, in a `process` and in an input's time function.
class BadRecord : public Error {
 public:
  using Error::Error;
};

}  // namespace weir
