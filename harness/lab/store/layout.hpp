#pragma once

// The names within a store, and the few ways in which its folders are read and changed.

#include <array>
#include <compare>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tickproof::layout {

constexpr const char* store_file = "tickproof-store.json";
constexpr const char* hosts = "hosts";

// Within a device's folder.
constexpr const char* nights = "nights";
constexpr const char* approvals = "approvals";
constexpr const char* unfinished = "unfinished";  // an empty file for each night that has begun and not ended

// Within a night's folder.
constexpr const char* night_file = "night.json";
constexpr const char* pruned_mark = "pruned";
inline constexpr std::array raw_files{"manifest.json", "trials.jsonl"};  // in its run's folder

constexpr const char* store_remedy =
    "Check the store's permissions and its free space. `tickproof prune` frees some.";

// Any text as the name of one folder, safe in a link, and back. Other programs' names give nothing.
std::string folder_name(std::string_view text);
std::optional<std::string> text_of_folder(std::string_view name);

// Of "2027-03-31T02:00:00Z", the "20270331T020000Z" with which ids begin. Throws Error for other text.
std::string stamp_of(const std::string& when);

// The folder of a night that its own machine made: the stamp, and from the second of a stamp on, "-0002".
struct NightName {
    std::string stamp;
    int number = 1;

    auto operator<=>(const NightName&) const = default;

    std::string text() const;
};

// Nothing for an imported night's name, or any other.
std::optional<NightName> parse_night_name(const std::string& name);

// The mark in `unfinished` which says that a night has started since the one with this id, or since none.
std::string start_mark(const std::string& latest_id);

// Sorted, without the hidden files of rsync and NFS. Empty for an absent folder; throws Error for an
// unreadable one.
std::vector<std::string> names_in(const std::filesystem::path& folder);

// These outlast a power cut once they return. They throw Error.
void make_folders(const std::filesystem::path& folder);
void write_record(const std::filesystem::path& path, std::string_view content);
void flush(const std::filesystem::path& file_or_folder);

// An empty file, which needs no free space. False if it was there already. Throws Error.
bool make_mark(const std::filesystem::path& path);

// Removes a file, or a folder with all in it, and returns the bytes that it held. Throws Error.
std::uintmax_t discard(const std::filesystem::path& path);

}  // namespace tickproof::layout
