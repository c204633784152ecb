// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// ip mrc doctor

#include "findings.hpp"
#include "objects.hpp"

namespace mrc::ip {
namespace {

constexpr std::string_view usage = "Usage: ip mrc doctor [ ADDRESS ] [ dev DEV ]\n";

constexpr auto severities = std::to_array<std::string_view>({"ok", "skipped", "warning", "error"});

class Report {
public:
	explicit Report(Session &session) : session_{session} {}

	void add(const std::string &dev, const std::vector<Finding> &findings)
	{
		for (const auto &finding : findings)
			add_one(dev, finding);
	}

	void print() { session_.print(records_); }

private:
	void add_one(const std::string &dev, const Finding &finding)
	{
		const auto &style = session_.style();

		if (finding.severity == Severity::error)
			session_.report_failure();
		if (finding.severity == Severity::ok && style.brief && !style.json)
			return;

		auto &record = records_.emplace_back();
		record.name("severity", severities.at(static_cast<std::size_t>(finding.severity)),
			    7)
			.name("check", finding.check, 10)
			.json("dev", dev)
			.json("cause", finding.cause)
			.json("remedy", finding.remedy)
			.text(dev.empty() ? "" : dev + ":")
			.text(finding.cause);
		if (!finding.remedy.empty())
			record.line().text("remedy:").text(finding.remedy);
	}

	Session &session_;
	std::vector<Record> records_;
};

void doctor(Session &session, Args &args)
{
	std::optional<Address> peer;
	DeviceName dev;

	args.some_options({option("dev", dev)});
	if (!args.empty())
		peer = args.address("ADDRESS");
	args.options({option("dev", dev)});

	const auto host = survey_host();
	Report report{session};

	report.add({}, judge(host));
	if (host.module_loaded) {
		auto &kernel = session.kernel();
		const auto devices =
			dev ? std::vector{kernel.device(session.device(dev))} : kernel.devices();

		if (devices.empty())
			report.add({},
				   {{Severity::error, "device", "this namespace has no mrc device",
				     "start mrcd, or run \"ip mrc dev add mrc0\""}});
		for (const auto &device : devices)
			report.add(device.ifname,
				   judge(survey_device(kernel, session.links(), device, peer)));
	}
	report.print();
}

} // namespace

constexpr Object doctor_object{"doctor", usage, doctor, {}, true};

} // namespace mrc::ip
