#include "checkpoint/restore.hpp"

#include <fmt/format.h>

#include <random>

#include "weir/detail/stage.hpp"
#include "weir/internal/parallel.hpp"
#include "weir/internal/shape_conversion.hpp"

namespace weir::detail {
namespace {

SavedJob fresh_header(const Plan& plan) {
  std::random_device random;
  SavedJob saved;
  saved.name = plan.name;
  saved.run_id = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  saved.recount = plan.recount;
  saved.shard_index = plan.shard.index;
  saved.shard_count = plan.shard.count;
  return saved;
}

std::string how_to_drop(const std::string& name) {
  return fmt::format("To throw that state away on purpose, add --drop-state {}.", name);
}

void check_identity(const SavedJob& saved, const Plan& plan) {
  if (saved.name != plan.name) {
    throw Error(fmt::format("it belongs to the job '{}', and this is '{}' (see --name)", saved.name, plan.name));
  }
  if (saved.recount != plan.recount) {
    throw Error(
        fmt::format("it was saved {} --recount, and a restart must keep to that", saved.recount ? "with" : "without"));
  }
  if (saved.shard_index != plan.shard.index || saved.shard_count != plan.shard.count) {
    throw Error(fmt::format("it was saved with --shard {}/{}, not {}/{}", saved.shard_index, saved.shard_count,
                            plan.shard.index, plan.shard.count));
  }
}

std::string setting_value(const Settings& settings, const std::string& name) {
  const auto found = std::ranges::find(settings, name, &Settings::value_type::first);
  return found == settings.end() ? "not set" : "'" + found->second + "'";
}

/// Describes the first setting that differs, if any.
std::optional<std::string> difference(const Settings& saved, const Settings& now) {
  for (const Settings* side : {&saved, &now}) {
    for (const auto& [name, value] : *side) {
      const std::string before = setting_value(saved, name);
      const std::string after = setting_value(now, name);
      if (before != after) return fmt::format("{} was {} and is now {}", name, before, after);
    }
  }
  return std::nullopt;
}

void check_inputs(const SavedJob& saved, const Graph& graph) {
  for (const SavedInput& input : saved.inputs) {
    const InputSpec* spec = find_named(graph.inputs, input.name);
    if (spec == nullptr) {
      throw Error(fmt::format("it holds the position of input '{}', which the job no longer has. {}", input.name,
                              how_to_drop(input.name)));
    }
    if (const auto changed = difference(input.columns, spec->columns)) {
      throw Error(fmt::format("input '{}' reads other columns: {}", input.name, *changed));
    }
  }
}

void check_outputs(const SavedJob& saved, const Graph& graph) {
  for (const SavedOutput& output : saved.outputs) {
    const OutputSpec* spec = find_named(graph.outputs, output.name);
    const bool bound = spec != nullptr && spec->sink;
    if (!bound && output.pending_bytes > 0) {
      throw Error(fmt::format("it holds {} rows for output '{}', which is no longer bound. {}", output.pending_rows,
                              output.name, how_to_drop("output:" + output.name)));
    }
    if (bound && output.columns != column_names(spec->schema)) {
      throw Error(
          fmt::format("output '{0}' had the columns {1} and now has {2}. To start it afresh, bind it to a new "
                      "place and add --drop-state output:{0}.",
                      output.name, fmt::join(output.columns, ", "), fmt::join(column_names(spec->schema), ", ")));
    }
  }
}

class OperatorReader {
 public:
  OperatorReader(const JobContext& job, const CheckpointStore& store, Restored& restored)
      : job_(job), store_(store), restored_(restored) {}

  void read(const SavedOperator& saved) {
    const std::vector<Node>& nodes = job_.graph().nodes;
    const auto node = std::ranges::find_if(
        nodes, [&](const Node& one) { return one.kind == NodeKind::stateful && one.name == saved.name; });
    const auto refuse = [&](const std::string& reason) {
      throw Error(fmt::format("operator '{}': {}. {}", saved.name, reason, how_to_drop(saved.name)));
    };
    if (node == nodes.end()) refuse("it has saved state, and the job no longer has an operator of that name");
    if (const auto changed = difference(saved.settings, node->settings)) refuse("its " + *changed);
    const StateShapes shapes = node->stateful->shapes();
    // A key of another type would hash to another group.
    if (saved.key_shape != encode_shape(shapes.key)) refuse("its key has another type");
    for (const auto& [bytes, wanted] :
         {std::tie(saved.entry_shape, shapes.entry), std::tie(saved.transient_shape, shapes.transient)}) {
      if (const auto reason = misfit(decode_shape(bytes), wanted)) refuse("its saved state no longer fits: " + *reason);
    }

    const std::span lanes = restored_.lanes[static_cast<std::size_t>(node - nodes.begin())];
    set_resume_points(saved, lanes);
    deal(saved.name, StatePart::Lifetime::lasting, saved.entry_shape, shapes.entry, lanes);
    deal(saved.name, StatePart::Lifetime::transient, saved.transient_shape, shapes.transient, lanes);
  }

 private:
  static void set_resume_points(const SavedOperator& saved, std::span<LaneLoader> lanes) {
    if (!saved.emitted_until.empty() && saved.emitted_until.size() != key_groups) ByteReader::malformed();
    for (LaneLoader& lane : lanes) {
      lane.watermark = saved.watermark;
      lane.last_time = saved.last_time;
      lane.resume_point = {saved.watermark, saved.watermark, saved.emitted_until};
    }
    for (std::size_t group = 0; group < saved.emitted_until.size(); ++group) {
      Time& lowest = lanes[lane_of_group(group, lanes.size())].resume_point.lowest;
      lowest = std::min(lowest, saved.emitted_until[group]);
    }
  }

  /// Gives each segment to the lanes that own any of its key groups. It is read here too, since damage must be found
  /// before any output is opened.
  void deal(const std::string& name, StatePart::Lifetime lifetime, const std::string& saved_shape, const Shape& wanted,
            std::span<LaneLoader> lanes) {
    LaneLoader::Conversion conversion;
    if (saved_shape != encode_shape(wanted))
      conversion = std::make_shared<const std::pair<Shape, Shape>>(decode_shape(saved_shape), wanted);
    std::vector<PinnedSegment> segments;
    std::uint64_t total_bytes = 0;
    for (std::size_t old_lane = 0; old_lane < restored_.saved.workers; ++old_lane) {
      for (const Segment& segment : chain_of(*store_.latest(), operator_chain(name, old_lane, lifetime))) {
        if (segment.size == 0) ByteReader::malformed();
        segments.push_back(store_.pin(segment));
        total_bytes += segment.size;
      }
    }
    constexpr std::uint64_t least_bytes_worth_threads = 4 << 20;
    std::vector needed(segments.size(), std::vector<bool>(lanes.size()));
    for_each_in_parallel(segments.size(), total_bytes < least_bytes_worth_threads ? segments.size() : 1,
                         [&](std::size_t index) {
                           std::string bytes;
                           segments[index].read(bytes);
                           for_each_run(bytes, [&](std::size_t group, std::string_view) {
                             needed[index][lane_of_group(group, lanes.size())] = true;
                           });
                         });
    for (std::size_t index = 0; index < segments.size(); ++index) {
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        if (needed[index][lane]) lanes[lane].parts.push_back({segments[index], lifetime, conversion});
      }
    }
  }

  const JobContext& job_;
  const CheckpointStore& store_;
  Restored& restored_;
};

void drop_state(SavedJob& saved, const JobContext& job) {
  for (const std::string& name : job.plan.drop_state) {
    const auto dropped = std::erase_if(saved.operators, [&](const auto& one) { return one.name == name; }) +
                         std::erase_if(saved.outputs, [&](const auto& one) { return "output:" + one.name == name; }) +
                         std::erase_if(saved.inputs, [&](const auto& one) {
                           return one.name == name && find_named(job.graph().inputs, name) == nullptr;
                         });
    job.plan.warn(
        dropped > 0 ? fmt::format("the saved state of '{}' is dropped; leave --drop-state out of the next start", name)
                    : fmt::format("--drop-state {}: the checkpoint holds no such state", name));
  }
}

}  // namespace

Restored restore(const JobContext& job, const CheckpointStore* store) {
  Restored restored{{}, {job.graph().nodes.size(), job.lanes()}};
  if (store == nullptr || !store->latest()) {
    restored.saved = fresh_header(job.plan);
    return restored;
  }
  try {
    SavedJob& saved = restored.saved = decode_header(store->latest()->header);
    check_identity(saved, job.plan);
    drop_state(saved, job);
    check_inputs(saved, job.graph());
    OperatorReader reader(job, *store, restored);
    for (const SavedOperator& record : saved.operators) reader.read(record);
    check_outputs(saved, job.graph());
    for (const SavedOutput& output : saved.outputs) {
      // Damage here must be found before any output is opened.
      for (const Segment& segment : chain_of(*store->latest(), output_chain(output.name))) (void)store->read(segment);
    }
  } catch (const Error& error) {
    throw Error(fmt::format("cannot resume from the checkpoint in '{}': {}", job.plan.checkpoint_dir, error.what()));
  }
  return restored;
}

const std::vector<Segment>& chain_of(const Manifest& manifest, const std::string& name) {
  static const std::vector<Segment> none;
  const auto found = manifest.chains.find(name);
  return found == manifest.chains.end() ? none : found->second;
}

}  // namespace weir::detail
