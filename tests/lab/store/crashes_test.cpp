#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>
#include <random>
#include <set>
#include <thread>

#include "lab/store/device_lock.hpp"
#include "lab/store/pruning.hpp"
#include "made_store.hpp"

namespace tickproof {
namespace {

// A forked process, which tells lines to its parent.
class Forked {
public:
    using Tell = std::function<void(const std::string&)>;

    explicit Forked(const std::function<void(const Tell&)>& work) {
        std::array<int, 2> ends{};
        EXPECT_EQ(pipe(ends.data()), 0);
        told_ = Descriptor(ends[0]);
        const Descriptor telling(ends[1]);
        id_ = fork();
        if (id_ == 0) {
            try {
                work([&](const std::string& line) { write_all(telling.get(), line + "\n"); });
            } catch (const std::exception& failure) {
                write_all(STDERR_FILENO, failure.what());
                _exit(1);
            }
            _exit(0);
        }
    }

    // Empty at the end.
    std::string next_line() const {
        std::string line;
        for (char letter = 0; ::read(told_.get(), &letter, 1) == 1 && letter != '\n';) {
            line += letter;
        }
        return line;
    }

    int status() const {
        int status = -1;
        waitpid(id_, &status, 0);
        return status;
    }

    int kill() const {
        if (id_ > 0) {
            ::kill(id_, SIGKILL);
        }
        return status();
    }

private:
    pid_t id_ = 0;
    Descriptor told_;
};

// Returns the ids of the device's nights, having checked each byte of their readings.
std::set<std::string> whole_nights(const LabStore& store, const DeviceKey& key) {
    std::vector<std::string> problems;
    std::set<std::string> ids;
    for (const Night& night : store.nights(key, problems)) {
        ids.insert(night.id);
        EXPECT_TRUE(night.whole());
        for (const char* name : {"manifest.json", "trials.jsonl"}) {
            EXPECT_TRUE(night.pruned ||
                        text_in(store.run_folder(key, night.id) / name) == text_in(recorded_run / name));
        }
    }
    EXPECT_EQ(problems, std::vector<std::string>());
    for (const Baseline& baseline : store.approvals(key)) {
        EXPECT_FALSE(store.night(key, baseline.nights.at(0)).pruned);
    }
    return ids;
}

// Stores nights for ever, approving some and pruning the rest.
void keep_house(const LabStore& store, const DeviceKey& key, const Forked::Tell& tell) {
    const DeviceLock lock(key);
    for (int count = 0;; ++count) {
        const Night night = add_night(store, key);
        tell(night.id);
        if (count % 3 == 0) {
            store.approve(key, {night}, "a");
        } else if (count % 3 == 2) {
            prune_store(store, std::time(nullptr));
        }
    }
}

TEST_F(MadeStore, FiftyKillsLoseNoFinishedNightAndLeaveNoLock) {
    key.host = scratch.path();  // the lock is the machine's, and other tests may be running
    std::mt19937 random(7);
    std::set<std::string> finished;
    for (int kill = 0; kill < 50; ++kill) {
        const auto begun = std::chrono::steady_clock::now();
        const Forked writer([&](const Forked::Tell& tell) { keep_house(store, key, tell); });
        finished.insert(writer.next_line());
        // In units of the first night's time, so that the kills spread alike on any disk.
        std::this_thread::sleep_for((std::chrono::steady_clock::now() - begun) *
                                    std::uniform_real_distribution(0.0, 3.0)(random));
        ASSERT_TRUE(WIFSIGNALED(writer.kill()));
        for (std::string id; !(id = writer.next_line()).empty();) {
            finished.insert(id);
        }
        ASSERT_EQ(LabStore::open(store.root()).state(key).problems, problems);
    }
    EXPECT_TRUE(std::ranges::includes(whole_nights(store, key), finished));
    EXPECT_FALSE(std::filesystem::is_empty(store.device_folder(key) / "unfinished")) << "no kill hit a night";
    EXPECT_EQ(prune_store(store, std::time(nullptr)).problems, problems);
}

TEST_F(MadeStore, EightWritersAtOnceCreateOneStoreAndLoseNothing) {
    constexpr int nights_each = 10;
    const std::filesystem::path root = scratch.path() / "new";
    // Two to a device, as containers that do not share a lock might be.
    const auto key_of = [](int writer) { return DeviceKey{"node" + std::to_string(writer / 2), "cpu"}; };
    std::vector<Forked> writers;
    writers.reserve(8);
    for (int writer = 0; writer < 8; ++writer) {
        writers.emplace_back([&](const Forked::Tell& tell) {
            const LabStore shared = LabStore::open_or_create(root);
            for (int night = 0; night < nights_each; ++night) {
                add_night(shared, key_of(writer));
                for (const DeviceState& state : shared.states()) {
                    std::ranges::for_each(state.problems, tell);
                }
            }
        });
    }
    for (const Forked& writer : writers) {
        EXPECT_EQ(writer.next_line(), "");
        EXPECT_EQ(writer.status(), 0);
    }
    for (int writer = 0; writer < 8; writer += 2) {
        EXPECT_EQ(whole_nights(LabStore::open(root), key_of(writer)).size(), 2 * nights_each);
    }
}

TEST_F(MadeStore, WritesThatFindNoRoomLoseNothing) {
    const Night night = add_on(1);
    const Baseline baseline = store.approve(key, {night}, "a");
    const Forked cramped([&](const Forked::Tell& tell) {
        NightWriter measured(store, key);
        fill_night(measured);
        const rlimit room{20, 20};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &room);
        for (const auto& write :
             std::array<std::function<void()>, 3>{[&] { add_on(2); }, [&] { measured.commit(made_night()); },
                                                  [&] { store.approve(key, {}, "a"); }}) {
            try {
                write();
            } catch (const Error&) {
                tell("refused");
            }
        }
    });
    EXPECT_EQ(cramped.next_line() + cramped.next_line() + cramped.next_line(), "refusedrefusedrefused");
    EXPECT_EQ(cramped.status(), 0);
    EXPECT_EQ(whole_nights(store, key), std::set{night.id});
    EXPECT_EQ(store.state(key).baseline.value().id, baseline.id);
}

TEST_F(MadeStore, ADeviceIsLockedUntilItsHolderDies) {
    key.host = scratch.path();
    const Forked holder([&](const Forked::Tell& tell) {
        const DeviceLock lock(key);
        tell("held");
        pause();
    });
    EXPECT_EQ(holder.next_line(), "held");
    expect_error_with("another tickproof", [&] { const DeviceLock lock(key); });
    EXPECT_NO_THROW(DeviceLock({key.host, "uuid-aa"}));
    const std::jthread killer([&] { holder.kill(); });
    EXPECT_NO_THROW(DeviceLock(key, std::chrono::minutes(1)));
}

}  // namespace
}  // namespace tickproof
