"""The review period of a round: disclosures, objections and audits."""
