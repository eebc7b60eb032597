// One sender's parcels for the other shards, on their way into the outbox.
#pragma once

#include <deque>
#include <memory>

#include "shuffle/shuffle.hpp"
#include "weir/detail/stage.hpp"

namespace weir::detail {

/// Belongs to the sender's lane.
class RemoteParcels {
 public:
  RemoteParcels(Shuffle& shuffle, const Node& node, std::size_t inlet, std::uint32_t shards)
      : shuffle_(shuffle), node_(node), inlet_(static_cast<std::uint8_t>(inlet)) {
    for (std::uint32_t shard = 0; shard < shards; ++shard) writers_.emplace_back(*this, shard);
  }

  /// It serves all that shard's lanes, whose number the sender does not know.
  [[nodiscard]] Parcel* parcel_for(std::size_t shard) const { return writers_[shard].parcel.get(); }

  /// Empties the parcels. At a barrier, all that they have held is in the outbox.
  void send(std::uint64_t epoch, const Progress& progress, Barrier barrier) {
    epoch_ = epoch;
    for (Writer& writer : writers_) {
      if (!writer.parcel->empty()) {
        writer.parcel->save(writer);
        writer.parcel->clear();
      }
      if (barrier.id != 0) writer.hand_on();
    }
    if (barrier.id != 0 && shuffle_.feeds(node_)) shuffle_.add_progress(epoch, node_.name, progress);
  }

 private:
  static constexpr std::size_t piece_bytes = 64 << 10;

  struct Writer final : StateWriter {
    Writer(RemoteParcels& its_owner, std::uint32_t its_shard)
        : StateWriter(piece_bytes),
          owner(its_owner),
          shard(its_shard),
          parcel(owner.node_.stateful->make_parcel(owner.inlet_)) {}

    void take(Piece piece) override {
      ByteWriter runs;
      runs.append_length(piece.runs);
      SentParcels sent{owner.node_.name, owner.inlet_, std::string(runs.view())};
      sent.segment.append(piece.contents.view()).append(piece.entries.view());
      owner.shuffle_.add_parcels(owner.epoch_, shard, std::move(sent));
    }

    RemoteParcels& owner;
    std::uint32_t shard;
    std::unique_ptr<Parcel> parcel;
  };

  Shuffle& shuffle_;
  const Node& node_;
  std::uint8_t inlet_;
  std::uint64_t epoch_ = 0;
  /// By shard.
  std::deque<Writer> writers_;
};

}  // namespace weir::detail
