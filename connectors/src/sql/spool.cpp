#include "sql/spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "weir/error.hpp"

namespace weir::detail::sql {

Spool::Spool() {
  const char* chosen = std::getenv("TMPDIR");
  directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string path = directory_ + "/weir-replace-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail();
  ::unlink(path.c_str());
  file_.reset(::fdopen(descriptor, "w+b"));
  if (!file_) {
    ::close(descriptor);
    fail();
  }
}

void Spool::append(Pending& rows) {
  rows.read([&](std::string_view block) {
    const std::size_t size = block.size();
    if (size == 0) return;
    if (std::fwrite(&size, sizeof size, 1, file_.get()) != 1) fail();
    if (std::fwrite(block.data(), size, 1, file_.get()) != 1) fail();
    ++blocks_;
  });
  if (std::fflush(file_.get()) != 0) fail();
}

void Spool::read(const std::function<void(std::string_view block)>& consume) {
  if (std::fseek(file_.get(), 0, SEEK_SET) != 0) fail();
  std::string block;
  for (std::uint64_t index = 0; index < blocks_; ++index) {
    std::size_t size = 0;
    if (std::fread(&size, sizeof size, 1, file_.get()) != 1) fail();
    block.resize(size);
    if (std::fread(block.data(), size, 1, file_.get()) != 1) fail();
    consume(block);
  }
}

void Spool::fail() const {
  throw Error(fmt::format("cannot hold the rows for --replace in {} (TMPDIR chooses the folder): {}", directory_,
                          std::generic_category().message(errno)));
}

}  // namespace weir::detail::sql
