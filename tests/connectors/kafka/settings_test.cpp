#include <filesystem>
#include <fstream>

#include "fixture.hpp"
#include "kafka/stored.hpp"
#include "weir/internal/message_maker.hpp"

namespace weir::test {
namespace {

using namespace std::string_literals;

TopicSettings settings_of(OptionValues values, const std::string& address = "kafka://127.0.0.1:9092/t") {
  detail::PortOptions options("in", std::move(values));
  return read_topic_settings(address, options);
}

struct SettingsFile {
  explicit SettingsFile(const std::string& text) { std::ofstream(path) << text; }
  ~SettingsFile() { std::filesystem::remove(path); }

  std::string path = fmt::format("{}weir-kafka-{}.conf", testing::TempDir(), getpid());
};

auto keeps_the_secret_and_says(const std::string& text) {
  return testing::ThrowsMessage<UsageError>(AllOf(HasSubstr(text), Not(HasSubstr("hunter2"))));
}

TEST(KafkaSettings, ReadsAddresses) {
  const TopicSettings settings = settings_of({}, "kafka://a.example:9092,[::1]:9093/My-topic_1.x");
  EXPECT_EQ(settings.brokers, "a.example:9092,[::1]:9093");
  EXPECT_EQ(settings.topic, "My-topic_1.x");
  for (const char* wrong :
       {"kafka://h:1", "kafka://h:1/", "kafka:///t", "kafka://h/t", "kafka://h:1,/t", "kafka://h:65536/t",
        "kafka://h:1/a/b", "kafka://h:1/^a.*", "kafka://me:hunter2@h:1/t", "kafka://h:1/t?sasl.password=hunter2"}) {
    EXPECT_THAT([&] { settings_of({}, wrong); }, keeps_the_secret_and_says("expected kafka://HOST:PORT")) << wrong;
  }
}

TEST(KafkaSettings, AnOptionOverridesTheFile) {
  const SettingsFile file("# comment\n\n sasl.password = a=b#c \r\nlinger.ms=1\nbootstrap.servers=127.0.0.1:9092");
  const TopicSettings settings = settings_of({{"config", file.path}, {"kafka.linger.ms", "2"}});
  EXPECT_EQ(settings.find("sasl.password"), "a=b#c");
  EXPECT_EQ(settings.find("linger.ms"), "2");
  EXPECT_EQ(settings.scrub("sent a=b#c, a=b#c and 2"), "sent ***, *** and 2");
}

TEST(KafkaSettings, NamesAWrongLineWithoutShowingIt) {
  for (const char* line : {"sasl.password hunter2", "sasl.password hunter2==", "sasl.jaas.config=password=hunter2"}) {
    const SettingsFile file("linger.ms=1\n"s + line);
    EXPECT_THAT([&] { settings_of({{"config", file.path}}); }, keeps_the_secret_and_says(file.path + ":2"));
  }
  EXPECT_THAT([] { settings_of({{"config", "/no/such/file"}}); }, fails_with<UsageError>("No such file"));
  EXPECT_THAT([] { settings_of({{"config", testing::TempDir()}}); }, fails_with<UsageError>("cannot read"));
}

TEST(KafkaSettings, RefusesWhatWouldBreakAGuarantee) {
  const OptionValues wrong{{"auto.offset.reset", "earliest"},
                           {"isolation.level", "read_uncommitted"},
                           {"enable.auto.commit", "true"},
                           {"acks", "1"},
                           {"enable.idempotence", "false"},
                           {"partitioner", "random"},
                           {"bootstrap.servers", "other:1"},
                           {"no.such.setting", "1"},
                           {"linger.ms", "soon"}};
  for (const auto& entry : wrong) {
    const std::string option = "kafka." + entry.first;
    EXPECT_THAT([&] { settings_of({{option, entry.second}}); }, fails_with<UsageError>("--set in." + option));
  }
  EXPECT_EQ(settings_of({{"kafka.acks", "-1"}, {"kafka.isolation.level", "read_committed"}}).given.size(), 2U);
}

TEST(KafkaStoredForms, StayAsTheyAre) {
  const Position position = Position::read("\1\1c\2in\x82\1\x84\1"s);
  EXPECT_EQ(std::tie(position.cluster, position.topic, position.next, position.end), std::tuple("c", "in", 130, 131));
  EXPECT_TRUE(position.group_is_unsigned);
  const Position second = Position::read("\2\1c\2in\x82\1\x84\1"s);
  EXPECT_EQ(std::tie(second.next, second.end, second.group_is_unsigned), std::tuple(130, 131, false));
  EXPECT_EQ(position.write(), "\2\1c\2in\x82\1\x84\1"s);
  EXPECT_EQ(Position::read("\1\0\1t\0\0"s).end, std::nullopt);
  EXPECT_THAT([] { Position::read("\3\0\1t\0\0"s); }, fails_with("later release"));
  EXPECT_THROW(Position::read("\1\0\1t"s), Error);

  const WriterState state = WriterState::read("\1\1c\3out\0\5\2\7"s);
  EXPECT_EQ(state.floors, (Offsets{{0, 5}, {2, 7}}));
  EXPECT_EQ(state.write(), "\1\1c\3out\0\5\2\7"s);

  const std::string pending = "\2\1k\2{}\1\1v"s;
  detail::ByteReader in(pending);
  EXPECT_EQ(take_pending_message(in).key, "k");
  EXPECT_EQ(take_pending_message(in).value, "v");

  const std::string tombstone = "\x03\x01\x01k\x05\x01\x01h\x01x";
  detail::ByteWriter written;
  append_pending_message({.key = "k", .headers = {{"h", "x"}}, .timestamp = Time(std::chrono::milliseconds(5))},
                         written);
  EXPECT_EQ(written.view(), tombstone);
  detail::ByteReader stored(tombstone);
  const auto read = take_pending_message(stored);
  EXPECT_EQ(std::tuple(read.key, read.value, read.timestamp_ms), std::tuple("k", std::nullopt, 5));
  EXPECT_THAT(read.headers, ::testing::ElementsAre(::testing::Pair("h", "x")));

  std::string text;
  CommitHeader{.writer = CommitHeader::writer_of("run", KafkaPortLog().port("out")), .commit = 17, .index = 255}.write(
      text);
  EXPECT_EQ(text, "1:bc683a815496cdce:11:ff");
  EXPECT_EQ(CommitHeader::read(text)->index, 255U);
  for (const char* other : {"", "1", "2:1:1:1", "1:1:1", "1:1:1:1:", "1:1:x:1"})
    EXPECT_FALSE(CommitHeader::read(other)) << other;

  const OwnerHeader owner{.id = OwnerHeader::for_new_process("weir/job/out/t/0-of-1").id, .process = 255};
  EXPECT_EQ(owner.write(), "1:a10d31fb29938e43:ff");
  EXPECT_TRUE(owner.has_rival_in("1:a10d31fb29938e43:fe"));
  for (const char* other : {"", "1:a10d31fb29938e43:ff", "1:2:fe"}) EXPECT_FALSE(owner.has_rival_in(other)) << other;
}

std::optional<std::string> key_of(const detail::Schema& schema, const std::optional<std::string>& option = {}) {
  detail::Port port = KafkaPortLog().port("out");
  port.schema = schema;
  const KafkaRow row = KafkaRow::numbered(9);
  weir::Message message;
  detail::MessageMaker(port, detail::FormatRegistry(detail::FormatUse::message_output).named("jsonl"), option)
      .make(&row, {}, message);
  return message.key;
}

TEST(KafkaKeys, AreTheRowsOwnWithoutTheWindow) {
  detail::Schema schema = KafkaRow::schema();
  schema.fields[0].name = "window_start";
  schema.key_fields = {1, 0};
  EXPECT_EQ(key_of(schema), "k2");
  schema.key_fields = {1, 2, 0};
  EXPECT_EQ(key_of(schema), R"(["k2",9])");
  schema.key_fields = {0};
  EXPECT_EQ(key_of(schema), "");
  schema.key_fields = {};
  EXPECT_EQ(key_of(schema), "k2");
  schema.fields[1].name = "show";
  EXPECT_EQ(key_of(schema), std::nullopt);
  EXPECT_EQ(key_of(schema, "id"), "9");
  EXPECT_EQ(key_of(schema, "show,window_start"), R"(["k2","2023-11-14T22:13:20.000Z"])");
  EXPECT_THAT([&] { key_of(schema, "fan"); }, fails_with<UsageError>("they have window_start, show, id"));
}

}  // namespace
}  // namespace weir::test
