---
provider_id_verify_all: false
