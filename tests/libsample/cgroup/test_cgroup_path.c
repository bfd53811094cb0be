#include "libsample/cgroup/cgroup_path.h"
#include "tests/unit.h"

#include <glib.h>

#define ID "3f2a9c1be07d4455aa66bb77cc88dd99ee00ff11223344556677889900aabbcc"
#define POD "7c1e02aa-5b3d-4e8f-9a01-23456789abcd"
#define POD_IN_SLICE "kubepods-burstable-pod7c1e02aa_5b3d_4e8f_9a01_23456789abcd.slice"
#define USER "/user.slice/user-1000.slice"

TEST(service_is_the_pod_or_else_the_innermost_unit_or_container)
{
	static const struct {
		const char *path, *unnamed, *named;
	} cases[] = {
		{ "/", "/", "/" },
		{ "/batch/nightly", "nightly", "nightly" },
		{ "/system.slice/web.service/workers", "web.service", "web.service" },
		{ "/system.slice/system-db.slice/db@15.service", "db@15.service", "db@15.service" },
		{ USER "/session-3.scope", "session-3.scope", "session-3.scope" },
		{ USER "/user@1000.service/app.slice/mail.service", "mail.service",
		  "mail.service" },
		{ "/system.slice/docker-" ID ".scope", "3f2a9c1be07d", "name" },
		{ "/docker/" ID, "3f2a9c1be07d", "name" },
		{ "/machine.slice/libpod-" ID ".scope/container", "3f2a9c1be07d", "name" },
		{ USER "/user@1000.service/user.slice/libpod-" ID ".scope", "3f2a9c1be07d",
		  "name" },
		{ "/system.slice/shop.service/libpod-payload-" ID, "shop.service", "shop.service" },
		{ "/kubepods/burstable/pod" POD "/" ID, "pod-7c1e02aa", "name" },
		{ "/kubepods.slice/" POD_IN_SLICE "/crio-" ID ".scope", "pod-7c1e02aa", "name" },
		{ "/system.slice/containerd.service/" POD_IN_SLICE ":cri-containerd:" ID,
		  "pod-7c1e02aa", "name" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *unnamed = cgroup_service(cases[i].path, NULL);
		g_autofree char *named = cgroup_service(cases[i].path, "name");
		ck_assert_str_eq(unnamed, cases[i].unnamed);
		ck_assert_str_eq(named, cases[i].named);
	}
}
END_TEST

TEST(path_gives_its_ids)
{
	CgroupIds ids = cgroup_ids("/kubepods.slice/" POD_IN_SLICE "/cri-containerd-" ID ".scope");
	ck_assert_str_eq(ids.container, ID);
	ck_assert_str_eq(ids.pod, POD);
	ck_assert_str_eq(ids.uid, "");
	ids = cgroup_ids(USER "/session-3.scope");
	ck_assert_str_eq(ids.uid, "1000");
	ck_assert_str_eq(ids.container, "");
}
END_TEST
