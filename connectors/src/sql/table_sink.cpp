// The commit protocol of a table, whichever database holds it.
#include <fmt/format.h>

#include <atomic>
#include <optional>
#include <set>
#include <utility>

#include "sql/commit_log.hpp"
#include "sql/database.hpp"
#include "sql/spool.hpp"
#include "weir/internal/retry.hpp"

namespace weir::detail::sql {
namespace {

/// The sink's whole state: it was opened, so its run has had a commit record.
constexpr std::string_view opened_state = "table 1";

class TableSink final : public Sink {
 public:
  explicit TableSink(TableTarget target) : target_(std::move(target)) {}

  void check(const SinkStart& start) override {
    start_ = start;
    codec_ = std::make_unique<RowCodec>(start_.port.schema);
    database_ = target_.make_database(start_, *codec_, [this](const std::string& message) { warn_once(message); });
    log_ = std::make_unique<CommitLog>(*database_, start_, target_.table);
    retry_.emplace(start_.port, "the database", [this](const std::string& message) { return located(message); });
    last_commit_ = start_.resume ? start_.resume->last_commit : 0;

    persist([&] {
      const Catalog catalog = database_->read_catalog();
      if (catalog.table) require_fit(codec_->definition(), *catalog.table, *database_);
      warn_of_merging_keys(catalog);
      if (last_commit_ != 0) warn_if_emptied();
      const auto record = catalog.has_commit_table ? log_->read() : std::nullopt;
      if (start_.resume) require_agreement(*start_.resume, record, catalog.table.has_value());
      database_->rehearse(log_->definition(), log_->statements());
      prepared_ = catalog.table && record && record->run_id == start_.run_id && start_.resume;
    });
  }

  void open() override {
    if (start_.replace) {
      spool_ = std::make_unique<Spool>();
      return;
    }
    if (prepared_ && !start_.port.owner) return;
    persist([&] {
      database_->begin();
      database_->create_missing(log_->definition());
      if (start_.port.checkpointed) {
        take_ownership();
        // A fresh start takes the record over, and from then on the earlier life can neither commit nor resume.
        const bool is_ours = log_->lock().run_id == start_.run_id && start_.resume;
        if (!is_ours) log_->advance(0);
      }
      database_->commit();
    });
  }

  void encode(const Rows& rows, std::string& out) const override {
    if (codec_->encode(rows, out) && !warned_of_escapes_.test_and_set()) {
      warn("some text has a NUL or a byte that is not UTF-8; such bytes are written as \\xNN");
    }
  }

  void commit(Pending& rows) override {
    if (spool_) {
      persist([&] { spool_->append(rows); });
    } else {
      apply(rows);
    }
  }

  [[nodiscard]] std::string state() const override { return std::string(opened_state); }

  void close(bool finished) override {
    if (spool_ && finished) apply(*spool_);
    spool_.reset();
    if (!start_.port.checkpointed && last_commit_ != 0) drop_record();
    database_->disconnect();
  }

 private:
  void take_ownership() {
    if (start_.port.owner && start_.port.checkpointed) log_->take_ownership(start_.port.owner->number);
  }

  void apply(Pending& rows) {
    persist([&] {
      database_->begin();
      if (start_.replace) database_->create_missing(log_->definition());
      take_ownership();
      const CommitRecord record = log_->lock();
      if (std::exchange(had_outage_, false) && (last_commit_ != 0 || record.commit_id != 0)) warn_if_emptied();
      if (record.run_id != start_.run_id) throw Error(taken_over());
      // Otherwise it was committed before a crash, or by an attempt whose answer was lost.
      if (record.commit_id != rows.id()) {
        if (start_.port.checkpointed && record.commit_id != last_commit_) throw Error(out_of_step(record.commit_id));
        database_->write(rows, start_.replace);
        log_->advance(rows.id());
      }
      database_->commit();
    });
    last_commit_ = rows.id();
  }

  void require_agreement(const SinkResume& resume, const std::optional<CommitRecord>& record, bool has_table) const {
    const bool is_ours = record && record->run_id == start_.run_id;
    const std::uint64_t reached = is_ours ? record->commit_id : 0;
    if (!has_table && (last_commit_ != 0 || reached != 0)) {
      throw Error("the checkpoint has written rows to a table, but this one does not exist");
    }
    if (record && !is_ours && (last_commit_ != 0 || resume.state == opened_state)) throw Error(taken_over());
    if (reached == last_commit_ || (reached != 0 && reached == resume.pending_commit)) return;
    if (start_.port.beside_live_job && reached > last_commit_) return;
    throw Error(out_of_step(reached));
  }

  void warn_of_merging_keys(const Catalog& catalog) {
    const TableDefinition& definition = codec_->definition();
    const std::vector<Collation> collations = key_collations(definition, catalog);
    for (const std::size_t index : definition.key) {
      if (!collations[index].merges || definition.columns[index].type != FieldType::text) continue;
      warn_once(fmt::format(
          "the collation of the key's column {} can take different texts for one, such as 'a' and 'A'; the job keeps "
          "such keys apart, but in the table their rows replace each other",
          quote_name(definition.columns[index].name)));
    }
  }

  /// Not an error, since the user may have pruned the rows.
  void warn_if_emptied() {
    if (!database_->looks_emptied_by_crash()) return;
    warn(
        "what is UNLOGGED of it is empty, though this job has committed rows; unless you removed them, a crash of the "
        "server has lost them, and only a recount brings them back");
  }

  [[nodiscard]] std::string taken_over() const {
    return fmt::format(
        "{} shows that another run named '{}', with another checkpoint directory, has taken the table over",
        commit_table_name, start_.port.job);
  }

  [[nodiscard]] std::string out_of_step(std::uint64_t reached) const {
    if (reached == 0) {
      return fmt::format("the checkpoint has written rows to a table, but {} has no commit of the job '{}' to this one",
                         commit_table_name, start_.port.job);
    }
    return fmt::format("the table is {} the checkpoint: {} is at commit {}, and the checkpoint at {}{}",
                       reached > last_commit_ ? "ahead of" : "behind", commit_table_name, reached, last_commit_,
                       reached > last_commit_ ? how_to_go_back : "");
  }

  /// Nothing can resume a run without checkpoints. Its rows are safe by now, so this is not worth waiting for.
  void drop_record() {
    try {
      database_->begin();
      log_->erase();
      database_->commit();
    } catch (const Error& error) {
      warn(fmt::format("this run's row stays in {}, where it does no harm: {}", commit_table_name, error.what()));
    }
  }

  /// Repeats `step` until it gets through, on a new connection after each failure.
  template <class Step>
  void persist(const Step& step) {
    retry_->retry([&] {
      try {
        step();
      } catch (const RetryLater&) {
        had_outage_ = true;
        database_->disconnect();
        throw;
      } catch (const StoppedWaiting& error) {
        database_->disconnect();
        throw StoppedWaiting(located(error.what()));
      } catch (const Error& error) {
        database_->disconnect();
        throw Error(located(error.what()));
      }
    });
    retry_->succeeded();
  }

  [[nodiscard]] std::string located(std::string_view message) const {
    return fmt::format("{}: {}", target_.place, message);
  }

  void warn(std::string_view message) const {
    if (start_.port.warn) start_.port.warn(located(message));
  }

  void warn_once(const std::string& message) {
    if (warned_of_.insert(message).second) warn(message);
  }

  TableTarget target_;
  SinkStart start_;
  std::unique_ptr<RowCodec> codec_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<CommitLog> log_;
  std::unique_ptr<Spool> spool_;
  std::optional<Retry> retry_;
  std::uint64_t last_commit_ = 0;
  /// The table and this run's record exist, so that starting a finished job again writes nothing.
  bool prepared_ = false;
  bool had_outage_ = false;
  std::set<std::string> warned_of_;
  mutable std::atomic_flag warned_of_escapes_;
};

}  // namespace

std::unique_ptr<Sink> make_table_sink(TableTarget target) { return std::make_unique<TableSink>(std::move(target)); }

}  // namespace weir::detail::sql
