#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/night.hpp"

namespace tickproof {

// The nights and baselines of a lab's machines, in plain folders. Every record is written once, under a name
// of its own, so any number of machines may write at once. The store's own pages go in root().
class LabStore {
public:
    // Both throw Error for a folder that is not a store, and for a store of a newer format.
    static LabStore open(const std::filesystem::path& root);
    static LabStore open_or_create(const std::filesystem::path& root);  // also takes a new or empty folder

    // The same, but a new store stays unwritten, and reads as empty, until create().
    static LabStore open_or_plan(const std::filesystem::path& root);
    void create() const;

    // All of these are absolute, and need not exist.
    const std::filesystem::path& root() const { return root_; }
    std::filesystem::path device_folder(const DeviceKey& key) const;
    std::filesystem::path history_folder(const DeviceKey& key) const;  // for the device's history page
    std::filesystem::path night_folder(const DeviceKey& key, const std::string& id) const;
    std::filesystem::path run_folder(const DeviceKey& key, const std::string& id) const;
    std::filesystem::path verdict_folder(const DeviceKey& key, const std::string& id) const;

    std::vector<std::string> hosts() const;
    std::vector<DeviceKey> devices(const std::string& host) const;

    // The key under which this host has kept the device so far, or a new one.
    DeviceKey key_for(const std::string& host, const Device& device) const;

    // These read only the newest records of a device, and name damage in `problems` instead of throwing.
    DeviceState state(const DeviceKey& key) const;
    std::vector<DeviceState> states(const std::string& host) const;
    std::vector<DeviceState> states() const;

    // Oldest first, without unfinished ones. It reads no record, so some may be damaged.
    std::vector<std::string> night_ids(const DeviceKey& key) const;

    // Every finished night. One that is damaged or half copied is left out, and named in `problems`.
    Nights nights(const DeviceKey& key, std::vector<std::string>& problems) const;

    // Throws Error for one that is absent, unfinished, damaged or half copied.
    Night night(const DeviceKey& key, const std::string& id) const;

    // Oldest first. Throws Error if one is damaged.
    std::vector<Baseline> approvals(const DeviceKey& key) const;

    // Makes these nights the device's baseline, or with none retires it. The last two arguments go on record.
    // Throws Error, and changes nothing, for a night that is incomplete or pruned.
    Baseline approve(const DeviceKey& key, const Nights& nights, const std::string& approver,
                     std::vector<AcceptedSlowdown> slowdowns = {},
                     std::vector<std::string> forced = {}) const;

    // The mark which, while it exists, makes the device `unfinished` until it has a later night.
    std::filesystem::path start_mark(const DeviceState& state) const;

private:
    explicit LabStore(std::filesystem::path root) : root_(std::move(root)) {}

    std::filesystem::path root_;
};

// A night in the making, in its final place. Nobody sees it until commit(), and without a call to that it is
// removed. Its id sorts after those of the device's earlier nights, whatever the clock says.
class NightWriter {
public:
    // `when` is spelt as Manifest::started is; empty means now. Throws Error.
    NightWriter(LabStore store, DeviceKey key, std::string when = {}, NightKind kind = NightKind::measured);
    NightWriter(const NightWriter&) = delete;
    NightWriter& operator=(const NightWriter&) = delete;
    ~NightWriter();

    const std::string& id() const { return id_; }

    // Both exist and start empty. One that stays empty is dropped.
    std::filesystem::path run_folder() const { return store_.run_folder(key_, id_); }
    std::filesystem::path verdict_folder() const { return store_.verdict_folder(key_, id_); }

    // Sets the night's id and time, cuts it down, and returns it as stored. The manifest and the trials must
    // be final by now; all else is best written later, since it is discarded if the record needs its room.
    // Throws Error, and then the readings stay as an unfinished night.
    Night commit(Night night);

private:
    bool claim();

    LabStore store_;
    DeviceKey key_;
    std::string when_;
    std::string id_;
    bool imported_;
    bool keep_ = false;
};

// Oldest first.
std::vector<std::filesystem::path> approval_files(const LabStore& store, const DeviceKey& key);

// Throws Error for a night that cannot be part of a baseline.
void check_approvable(const Night& night);

}  // namespace tickproof
