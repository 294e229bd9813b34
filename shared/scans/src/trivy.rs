//! Trivy's JSON.

use serde::{Deserialize, de::IgnoredAny};

use crate::{
    Collector, Place, ReportError,
    json::{List, Text},
    report::field,
};

/// An image, a lock file or the like.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Target {
    target: String,
    #[serde(default)]
    vulnerabilities: List<Vulnerability>,
    #[serde(default)]
    misconfigurations: List<Misconfiguration>,
    #[serde(default)]
    secrets: List<IgnoredAny>,
    /// Suppressed by VEX or an ignore file.
    #[serde(default)]
    experimental_modified_findings: List<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Vulnerability {
    #[serde(rename = "VulnerabilityID")]
    id: Text,
    #[serde(rename = "VendorIDs")]
    vendor_ids: List<String>,
    pkg_name: Text,
    installed_version: Text,
    fixed_version: Text,
    status: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Misconfiguration {
    status: Text,
}

/// A workload of a Kubernetes cluster.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct Resource {
    namespace: Text,
    name: Text,
    results: List<Target>,
    error: Text,
}

pub(crate) fn read(host: &str, targets: Vec<Target>, found: &mut Collector) {
    for target in targets {
        found.dismiss(target.experimental_modified_findings.len());
        let failed = target.misconfigurations.iter().filter(|it| *it.status != "PASS").count();
        (0..failed + target.secrets.len()).for_each(|_| found.add([""], Place::default()));
        for it in target.vulnerabilities.0 {
            // Trivy's "fixed" means that a fix exists, not that it is installed.
            if it.status.eq_ignore_ascii_case("not_affected") {
                found.dismiss(1);
                continue;
            }
            let (installed, fixed) = (&it.installed_version, &it.fixed_version);
            let place = Place::in_package(&target.target, &it.pkg_name, installed, fixed);
            let others = it.vendor_ids.iter().map(String::as_str);
            found.add_aliased(&it.id, others, Place { host: field(host), ..place });
        }
    }
}

pub(crate) fn read_cluster(
    resources: Vec<Resource>,
    found: &mut Collector,
) -> Result<(), ReportError> {
    for Resource { namespace, name, results, error } in resources {
        let name = format!("{}/{}", *namespace, *name);
        if !error.is_empty() {
            return Err(ReportError::Unusable(format!(
                "Trivy failed on {name:.200}: {:.200}",
                *error
            )));
        }
        read(name.trim_start_matches('/'), results.0, found);
    }
    Ok(())
}
