#include "sql/row_codec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>
#include <vector>

#include "sql/storable_text.hpp"
#include "weir/detail/bytes.hpp"
#include "weir/internal/field_access.hpp"

namespace weir::detail::sql {
namespace {

constexpr std::uint8_t rows_version = 1;

template <class T>
void put(ByteWriter& out, T value) {
  out.append(&value, sizeof value);
}

void put_text(ByteWriter& out, std::string_view text) {
  out.append_length(text.size());
  out.append(text);
}

template <class T>
T take(ByteReader& in) {
  T value{};
  const std::string_view bytes = in.take(sizeof value);
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

std::string_view take_text(ByteReader& in) { return in.take(in.take_length()); }

/// 0.1f becomes 0.1, as it is in a file, and not 0.10000000149.
double widen(float narrow) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), narrow).ptr;
  double wide = narrow;
  std::from_chars(digits.data(), end, wide);
  return wide;
}

/// Writes the cells of one batch.
class CellWriter {
 public:
  explicit CellWriter(ByteWriter& out) : out_(out) {}

  void write(const Field& field, const void* record) {
    if (field.type == FieldType::json) {
      write_json(field, record);
      return;
    }
    if (field.type == FieldType::named) {
      const bool present = append_field_text(field, record, scratch_.erase());
      put(out_, present);
      if (present) put_text(out_, scratch_);
      return;
    }
    with_field_type(field.type, [&]<class T>(std::type_identity<T>) {
      const T* value = field_value<T>(field, record);
      put(out_, value != nullptr);
      if (value != nullptr) write_value(*value);
    });
  }

  [[nodiscard]] bool escaped() const { return escaped_; }

 private:
  template <std::integral Integer>
  void write_value(Integer value) {
    put(out_, static_cast<std::int64_t>(value));
  }
  void write_value(std::uint64_t value) { write_value(Decimal(value)); }
  void write_value(Decimal value) { put(out_, value); }
  void write_value(float value) { put(out_, widen(value)); }
  void write_value(double value) { put(out_, value); }
  void write_value(Time value) { put(out_, value); }
  void write_value(Duration value) { put(out_, value); }
  void write_value(Change value) {
    scratch_.clear();
    append_field_text({.name = {}, .type = FieldType::change}, &value, scratch_);
    put_text(out_, scratch_);
  }
  void write_value(const std::string& value) {
    if (is_storable(value)) {
      put_text(out_, value);
      return;
    }
    escaped_ = true;
    put_text(out_, escape_unstorable(value));
  }

  void write_json(const Field& field, const void* record) {
    scratch_.clear();
    append_json_value(field, record, scratch_);
    const bool present = scratch_ != "null";
    put(out_, present);
    if (!present) return;
    escaped_ = escape_json_nuls(scratch_) || escaped_;
    put_text(out_, scratch_);
  }

  ByteWriter& out_;
  std::string scratch_;
  bool escaped_ = false;
};

void take_cell(ByteReader& in, CellKind kind, Cell& cell) {
  cell.present = take<std::uint8_t>(in) != 0;
  if (!cell.present) return;
  switch (kind) {
    case CellKind::integer:
    case CellKind::time:
    case CellKind::duration:
      cell.integer = take<std::int64_t>(in);
      return;
    case CellKind::real:
      cell.real = take<double>(in);
      return;
    case CellKind::exact:
      cell.exact = take<Decimal>(in);
      return;
    case CellKind::text:
      cell.text = take_text(in);
      return;
  }
  ByteReader::malformed();
}

struct StoredColumn {
  CellKind kind;
  /// Its index in the definition; one past the last if the job no longer has it.
  std::size_t index;
};

[[noreturn]] void refuse_changed_field(const Column& column) {
  throw Error(fmt::format(
      "the checkpoint holds rows from before the field '{}' changed; start the earlier build once to deliver them",
      column.name));
}

std::vector<StoredColumn> match_columns(std::string_view header, const TableDefinition& definition) {
  std::vector<StoredColumn> stored;
  for (ByteReader in(header); !in.done();) {
    const auto kind = take<CellKind>(in);
    const auto fields = std::span(definition.columns).first(definition.columns.size() - 1);
    const auto found = std::ranges::find(fields, take_text(in), &Column::name);
    if (found != fields.end() && cell_kind(found->type) != kind) refuse_changed_field(*found);
    stored.push_back(
        {kind, found == fields.end() ? definition.columns.size() : static_cast<std::size_t>(found - fields.begin())});
  }
  for (const std::size_t index : definition.key) {
    if (std::ranges::count(stored, index, &StoredColumn::index) == 0) refuse_changed_field(definition.columns[index]);
  }
  return stored;
}

}  // namespace

CellKind cell_kind(FieldType type) {
  switch (type) {
    case FieldType::uint64:
    case FieldType::decimal:
      return CellKind::exact;
    case FieldType::float32:
    case FieldType::float64:
      return CellKind::real;
    case FieldType::text:
    case FieldType::change:
    case FieldType::named:
    case FieldType::json:
      return CellKind::text;
    case FieldType::time:
      return CellKind::time;
    case FieldType::duration:
      return CellKind::duration;
    default:
      return CellKind::integer;
  }
}

RowCodec::RowCodec(Schema schema) : schema_(std::move(schema)), definition_(schema_) {
  ByteWriter header;
  for (const Field& field : schema_.fields) {
    put(header, cell_kind(field.type));
    put_text(header, field.name);
  }
  header_ = header.view();
}

bool RowCodec::encode(const Rows& rows, std::string& out) const {
  ByteWriter batch;
  batch.reserve(header_.size() + (rows.count * definition_.columns.size() * 12));
  put(batch, rows_version);
  put_text(batch, header_);
  batch.append_length(rows.count);

  CellWriter cells(batch);
  for (std::size_t row = 0; row < rows.count; ++row) {
    const std::byte* record = rows.data + (row * schema_.stride);
    const Change* change =
        definition_.change ? field_value<Change>(schema_.fields[*definition_.change], record) : nullptr;
    put(batch, change != nullptr && *change == Change::retraction);
    put(batch, rows.meta[row].time);
    for (const Field& field : schema_.fields) cells.write(field, record);
  }
  out += batch.view();
  return cells.escaped();
}

void RowCodec::decode(Pending& rows, const RowConsumer& consume) const {
  const std::size_t width = definition_.columns.size();
  std::vector<Cell> cells;
  std::vector<StoredColumn> stored;
  std::string matched_header;

  rows.read([&](std::string_view block) {
    for (ByteReader in(block); !in.done();) {
      if (take<std::uint8_t>(in) != rows_version) {
        throw Error("the checkpoint holds rows for another kind of output, or from a later release of weir");
      }
      if (const std::string_view header = take_text(in); cells.empty() || header != matched_header) {
        stored = match_columns(header, definition_);
        matched_header = header;
        cells.assign(width + 1, {});
      }
      Cell& event_time = cells[width - 1];
      event_time.present = true;
      for (std::uint64_t left = in.take_length(); left > 0; --left) {
        const bool deletes = take<std::uint8_t>(in) != 0 && !definition_.key.empty();
        event_time.integer = take<std::int64_t>(in);
        for (const StoredColumn& column : stored) take_cell(in, column.kind, cells[column.index]);
        consume(std::span(cells).first(width), deletes);
      }
    }
  });
}

}  // namespace weir::detail::sql
