// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc doctor

#include "doctor.hpp"
#include "objects.hpp"

namespace mrc::ip {
namespace {

constexpr std::string_view usage = "Usage: ip mrc doctor [ ADDRESS ] [ dev DEV ]\n";

constexpr auto severities = std::to_array<std::string_view>({"ok", "skipped", "warning", "error"});

Record describe(const Finding &finding, const std::string &dev)
{
	Record record;

	record.name("severity", severities.at(static_cast<std::size_t>(finding.severity)), 7)
		.name("check", finding.check, 10)
		.json("dev", dev)
		.json("cause", finding.cause)
		.json("remedy", finding.remedy)
		.text(dev.empty() ? "" : dev + ":")
		.text(finding.cause);
	if (!finding.remedy.empty())
		record.line().text("remedy:").text(finding.remedy);
	return record;
}

void doctor(Session &session, Args &args)
{
	std::optional<Address> peer;
	DeviceName dev;

	args.some_options({option("dev", dev)});
	if (!args.empty())
		peer = args.host("ADDRESS");
	args.options({option("dev", dev)});

	const auto host = survey_host();
	const bool hide_ok = session.style().brief && !session.style().json;
	std::vector<Record> records;
	const auto add = [&](const std::string &name, const std::vector<Finding> &findings) {
		for (const auto &finding : findings) {
			if (finding.severity == Severity::error)
				session.report_failure();
			if (finding.severity != Severity::ok || !hide_ok)
				records.push_back(describe(finding, name));
		}
	};

	add({}, judge(host));
	if (host.module_loaded) {
		auto &kernel = session.kernel();
		const auto devices =
			dev ? std::vector{kernel.device(session.device(dev))} : kernel.devices();

		if (devices.empty())
			add({}, {{Severity::error, "device", "this namespace has no mrc device",
				  "start mrcd, or run \"ip mrc dev add mrc0\""}});
		for (const auto &device : devices)
			add(device.ifname,
			    judge(survey_device(kernel, session.links(), device, peer)));
	}
	session.print(records);
}

} // namespace

constexpr Object doctor_object{"doctor", usage, doctor, {}, true};

} // namespace mrc::ip
