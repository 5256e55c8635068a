variable "name" {
  description = "The workload's name. It must be unique in the coordinator."
  type        = string
  nullable    = false
}

variable "owner" {
  description = "Who owns the workload, such as a team and its repository. Anyone who declares the same name sees this in the error. It is fixed at the first apply. By default it is the root module's folder and the workspace."
  type        = string
  default     = null
}

variable "registrar" {
  description = "The name of the Lambda function that stores workloads: the coordinator's output registrar_name."
  type        = string
  default     = "asg-drain-workloads"
  nullable    = false
}
