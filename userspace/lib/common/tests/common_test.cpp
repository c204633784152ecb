// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "common/address.hpp"
#include "common/check.hpp"
#include "common/fd.hpp"
#include "common/netns.hpp"
#include "common/suggest.hpp"
#include "common/units.hpp"

#include <catch2/catch.hpp>
#include <fcntl.h>

using namespace mrc;
using namespace std::chrono_literals;
using Catch::Contains;

TEST_CASE("addresses of both families are read in any case and printed in one form")
{
	CHECK(Address::parse("FD00:0:0::1").text() == "fd00::1");
	CHECK(Address::parse("10.0.0.1") == Address::parse("::ffff:10.0.0.1"));
	CHECK(Address::parse("10.0.0.1").text() == "10.0.0.1");
	for (const auto *bad : {"", "1", "abcd", "10.0.1", "10.0.0.256", "fd00::1::2", "fd00::/8"})
		CHECK_THROWS_WITH(Address::parse(bad), Contains("is not an IP address"));
}

TEST_CASE("a field of an address is read, written and removed")
{
	const auto sid = Address::parse("5f00:0:2805:4811::");

	CHECK(sid.get({35, 3}) == 2);
	CHECK(sid.with({54, 10}, 0x3ff).text() == "5f00:0:2805:4bff::");
	CHECK(sid.without({32, 16}).text() == "5f00:0:4811::");
	CHECK_THROWS_AS(sid.with({35, 3}, 8), std::out_of_range);
}

TEST_CASE("an IPv4 prefix is written with its own length")
{
	const auto prefix = Prefix::parse("10.1.0.0/16");

	CHECK(prefix.length == 112);
	CHECK(prefix.text() == "10.1.0.0/16");
	CHECK(prefix.contains(Address::parse("10.1.2.3")));
	CHECK_FALSE(prefix.contains(Address::parse("10.2.0.0")));
	CHECK_THROWS_WITH(Prefix::parse("10.1.0.0/33"), Contains("from 0 to 32"));
}

TEST_CASE("only an interface's address may have bits beyond its length")
{
	CHECK_THROWS_WITH(Prefix::parse("fd00::1/64"), Contains("the network is fd00::/64"));
	CHECK(Prefix::parse_interface("fd00::1/64").text() == "fd00::1/64");
	CHECK(Prefix::parse("fd00::1").length == 128);
}

TEST_CASE("units are read exactly")
{
	CHECK(parse_rate("2.5Gbit") == 2'500'000'000);
	CHECK(parse_time("0.1ms") == 100us);
	CHECK(parse_time("0") == 0ns);
	CHECK(parse_size("4096") == 4096);
	CHECK(parse_size("1.5MiB") == 1'572'864);
	CHECK(parse_number("0x10") == 16);
}

TEST_CASE("a quantity that is malformed or out of range is refused")
{
	for (const auto *bad : {"", "100", "gbit", "-1gbit", "1.2.3gbit", "1 gbit", "1gbps"})
		CHECK_THROWS_WITH(parse_rate(bad), Contains("is not a rate"));
	CHECK_THROWS_WITH(parse_size("99999999t"), Contains("too large"));
	CHECK_THROWS_WITH(parse_number("8", 0, 7), Contains("from 0 to 7"));
	CHECK_THROWS(parse_number("18446744073709551616"));
}

TEST_CASE("quantities are printed in the largest unit that they fill")
{
	CHECK(format_rate(100'000'000'000) == "100Gbit");
	CHECK(format_time(4352ns) == "4.352us");
	CHECK(format_time(1'999'600ns) == "2ms");
	CHECK(format_time(1050ns) == "1.05us");
	CHECK(format_time(120s) == "120s");
	CHECK(format_size(0) == "0B");
	CHECK(format_size(1'572'864) == "1.5MiB");
}

TEST_CASE("only a word that is near gets a suggestion")
{
	const std::array<std::string_view, 3> words{"gateway", "rate", "id"};

	CHECK(closest_word("gatway", words) == "gateway");
	CHECK(closest_word("RAET", words) == "rate");
	CHECK_FALSE(closest_word("colour", words));
	CHECK_FALSE(closest_word("x", words));
}

TEST_CASE("a descriptor is closed by its last owner")
{
	Fd first{check(open("/dev/null", O_RDONLY), "open")};
	const int number = first.get();
	{
		const Fd second{std::move(first)};
		CHECK(fcntl(number, F_GETFD) == 0);
	}
	CHECK_THROWS_WITH(check(fcntl(number, F_GETFD), "look"), "look: Bad file descriptor");
}

TEST_CASE("the name of a namespace is not a path")
{
	CHECK_THROWS_WITH(open_netns("a/b"), Contains("Invalid argument"));
}

TEST_CASE("rates and DSCPs may be written as switches and ethtool show them")
{
	CHECK(parse_rate(GENERATE("100G", "100g", "100000Mb/s", "100Gbit/s", "100gbit")) ==
	      100'000'000'000);
	CHECK_THROWS(parse_rate(GENERATE("100", "100GB/s")));
	CHECK(parse_dscp("AF31") == 26);
	CHECK(parse_dscp("cs6") == 48);
	CHECK(parse_dscp("EF") == 46);
	CHECK(parse_dscp("0x0a") == 10);
	CHECK_THROWS(parse_dscp(GENERATE("af14", "cs8", "64", "")));
}
