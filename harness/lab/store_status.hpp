#pragma once

// How each device stands, in brief: what `status` shows, and what the on_failure command is told.

#include <ctime>
#include <string>
#include <vector>

#include "lab/store_pages.hpp"

namespace tickproof {

// Worst first. A silent device has no recent night that ended.
enum class DeviceResult { fail, silent, inconclusive, pass };
constexpr std::array<std::string_view, 4> spellings(DeviceResult /*tag*/) {
    return {"fail", "silent", "inconclusive", "pass"};
}

// A fault or a regression that fails a night.
struct NightFailure {
    std::string id;
    std::string summary;
    std::string reproduce;
};

// What is unknown is empty.
struct DeviceStatus {
    DeviceKey key;
    Device device;
    DeviceResult result = DeviceResult::silent;
    std::string headline;
    std::string night;    // the id of its last
    std::string started;  // UTC
    std::string report;   // the paths of that night's verdict
    std::string findings;
    std::vector<NightFailure> failures;
    bool overdue = false;  // that night is too old, or a later one has not ended; a failure then still stands
};

struct StoreStatus {
    Result result = Result::inconclusive;
    std::string headline;
    std::string store;
    std::vector<DeviceStatus> devices;
};

// `night` is the id under which the store has that verdict, if it does.
DeviceStatus device_status(const LabStore& store, const DeviceKey& key, const Device& device,
                           const Judgement& verdict, const std::string& night);

// As the fleet page judges it, worst first. It writes nothing. Throws Error when the store cannot be read.
StoreStatus read_store_status(const LabStore& store, const FleetExpectation& expectation, std::time_t now);

// One JSON object, with `further` among its fields. No text in it holds a control character but a line feed.
std::string status_text(const StoreStatus& status, const Facts& further = {});

}  // namespace tickproof
