variable "code_bucket" {
  description = "A bucket of yours in the provider's Region, for the code and the template. By default the module creates one."
  type        = object({ name = string })
  default     = null
}

variable "tags" {
  description = "Tags for the stack, which passes them on to its resources, and for the bucket that the module creates."
  type        = map(string)
  default     = {}
  nullable    = false
}
