import * as ec2 from "aws-cdk-lib/aws-ec2";
import type { Construct } from "constructs";
import type { FerrylineProps } from "./props.ts";
import type { StackLink } from "./stack-link.ts";

export interface Network {
  vpc?: ec2.IVpc;
  vpcSubnets?: ec2.SubnetSelection;
  securityGroups?: ec2.ISecurityGroup[];
}

/** The AWS services that the functions call besides S3, by the names of their endpoints. */
export function servicesCalled({ keys = [], glueDatabases = [] }: FerrylineProps, links: StackLink[]): string[] {
  const needed = {
    states: true,
    events: true,
    scheduler: true,
    secretsmanager: keys.length > 0 || links.some((link) => link.secrets.length > 0),
    sts: links.some((link) => link.assumesRole),
    glue: glueDatabases.length > 0,
  };
  return Object.entries(needed).flatMap(([service, isNeeded]) => (isNeeded ? service : []));
}

/** Where the functions run. Throws unless they can reach the AWS services and the links' databases from there. */
export function networkFor(scope: Construct, props: FerrylineProps, links: StackLink[]): Network {
  const refuse = (reason: string): never => {
    throw new Error(`${scope.node.path}: ${reason}`);
  };
  const { vpc, vpcSubnets, vpcEndpoints } = props;
  const databases = links.filter((link) => link.props.database);
  if (!vpc) {
    if (vpcSubnets ?? props.securityGroups ?? vpcEndpoints)
      refuse("vpcSubnets, securityGroups and vpcEndpoints need a vpc.");
    databases[0]?.refuse("has a database, which is reached through its VPC. Add vpc, or give a public one by its url.");
    return {};
  }

  const securityGroups = props.securityGroups ?? [new ec2.SecurityGroup(scope, "SecurityGroup", { vpc })];
  const connections = new ec2.Connections({ securityGroups });
  // From this side, so that the rule is in this stack and the database's stack does not depend on it.
  for (const link of databases) connections.allowToDefaultPort(link.props.database!, "Ferryline");

  const { subnets, hasPublic, isPendingLookup } = vpc.selectSubnets(vpcSubnets);
  if (isPendingLookup) return { vpc, securityGroups };
  if (hasPublic) refuse("vpcSubnets has a public subnet, from which a function reaches nothing. Use private ones.");
  const services = servicesCalled(props, links);
  if (vpcEndpoints === "create") addEndpoints(scope, { vpc, subnets, connections, services }, refuse);
  const routed = vpc.privateSubnets.map(({ subnetId }) => subnetId);
  if (!vpcEndpoints && !subnets.every(({ subnetId }) => routed.includes(subnetId))) {
    refuse(
      `the functions call ${["s3", ...services].join(", ")}, and their subnets are not known to have a way there. ` +
        'Set vpcEndpoints: "create", or "existing" if they have those endpoints or a NAT gateway.',
    );
  }
  return { vpc, vpcSubnets, securityGroups };
}

interface Endpoints {
  vpc: ec2.IVpc;
  subnets: ec2.ISubnet[];
  connections: ec2.Connections;
  services: string[];
}

function addEndpoints(scope: Construct, endpoints: Endpoints, refuse: (reason: string) => never): void {
  const { vpc, subnets, services } = endpoints;
  if (subnets.some(({ routeTable }) => !routeTable.routeTableId)) {
    refuse("the endpoint for S3 is added to the subnets' route tables. Import each subnet with its routeTableId.");
  }
  const service = ec2.GatewayVpcEndpointAwsService.S3;
  new ec2.GatewayVpcEndpoint(scope, "Endpoint-s3", { vpc, service, subnets: [{ subnets }] });
  for (const name of services) {
    // It is left open to the whole VPC, since its private DNS name takes everyone there to it.
    new ec2.InterfaceVpcEndpoint(scope, `Endpoint-${name}`, {
      vpc,
      service: new ec2.InterfaceVpcEndpointAwsService(name),
      subnets: { subnets, onePerAz: true },
    }).connections.allowDefaultPortFrom(endpoints.connections);
  }
}
