(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var array_exports={};__export(array_exports,{"Array.prototype.toLocaleString":()=>toLocaleString,"Int8Array.prototype.__proto__.toLocaleString":()=>toLocaleString});
module.exports=__toCommonJS(array_exports);function toLocaleString(locales,options){return Array.from(this,item=>item?.toLocaleString(locales,options)??"").join(
",")}
return { ...module.exports };
})
