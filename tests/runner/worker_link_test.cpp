#include "runner/worker_link.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "runs/records.hpp"
#include "system/files.hpp"

namespace tickproof {
namespace {

class WorkerLink : public testing::Test {
protected:
    void SetUp() override {
        std::array<int, 2> ends{};
        ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
        sender = Descriptor(ends[0]);
        receiver = Descriptor(ends[1]);
    }

    Descriptor sender;
    Descriptor receiver;
};

TEST_F(WorkerLink, CarriesMessagesLargerThanTheSocketsBuffer) {
    MessageReader reader(receiver.get());
    for (const int count : {20'000, 0, 1}) {
        Message sent{.json = "{}\n"};
        for (int index = 0; index < count; ++index) {
            Sample& sample = sent.samples.emplace_back(Sample{.variant = index % 3, .host_end_ns = index});
            if (index % 2 == 0) {
                sample.stamps.emplace()[Stamp::end] = '\n' + index;
            }
        }
        const std::jthread sending([&] { send_message(sender.get(), sent); });
        std::optional<Message> got;
        while (!got && reader.receive()) {
            got = reader.take();
        }
        ASSERT_TRUE(got);
        EXPECT_EQ(got->json, sent.json);
        EXPECT_EQ(to_line(Trial{.samples = got->samples}), to_line(Trial{.samples = sent.samples}));
    }
}

TEST_F(WorkerLink, GivesNothingOfAMessageThatADeathCutShort) {
    const std::array<std::size_t, 2> sizes{2, 1};
    write_all(sender.get(), {reinterpret_cast<const char*>(sizes.data()), sizeof sizes});
    write_all(sender.get(), "{}");
    sender = Descriptor();
    MessageReader reader(receiver.get());
    while (reader.receive()) {
        EXPECT_FALSE(reader.take());
    }
}

TEST_F(WorkerLink, SurvivesSendingToAWorkerThatHasDied) {
    receiver = Descriptor();
    send_message(sender.get(), {.json = "{}"});
    EXPECT_FALSE(MessageReader(sender.get()).receive());
}

}  // namespace
}  // namespace tickproof
